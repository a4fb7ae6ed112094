// What a checkpointed loop learnt from outside itself. Steps that run again read it here, and skip their effects.
#pragma once

#include <shardgrad/ad/tape.h>
#include <shardgrad/data/sequences.h>
#include <shardgrad/exec/stage.h>
#include <shardgrad/support/function_ref.h>

namespace shardgrad::detail {

/// All that one op has recorded, in order. A step that records the same as the one before takes no more memory.
class Stream {
public:
  void append(const void* bytes, std::size_t size);
  /// Throws std::runtime_error if no record of this size comes next.
  std::byte* next(std::size_t size) {
    if (run_end_ - run_ < size) find_run(size);
    position_ += size;
    return stored_.data() + std::exchange(run_, run_ + size);
  }
  void end_step();

  std::size_t position() const { return position_; }
  void seek(std::size_t position) {
    position_ = position;
    run_ = run_end_ = 0;
  }

  void append_object(std::shared_ptr<void> object);
  /// Records a copy of an object, unless its bytes are those of the last.
  void append_copy(const void* object, std::size_t size, FunctionRef<std::shared_ptr<void>()> copy);

private:
  /// From position `start` on, the stream repeats `period` bytes that are stored at `offset`.
  struct Segment {
    std::size_t start, offset, period;
  };

  void find_run(std::size_t size);

  std::vector<std::byte> stored_;
  std::vector<Segment> segments_;
  Segment open_{}; // the step being recorded
  std::size_t position_ = 0;
  std::size_t run_ = 0, run_end_ = 0; // the stored bytes that come next
  std::vector<std::shared_ptr<void>> copies_;
  std::vector<std::byte> last_copied_;
};

class Journal {
public:
  enum class Mode : unsigned char { idle, recording, replaying };
  struct Position {
    std::vector<std::size_t> streams;
    std::vector<Position> chunks;
  };

  Mode mode = Mode::idle;

  Stream& stream(std::size_t number);
  void end_step();
  std::size_t steps_ended() const { return steps_ended_; }
  Position position() const;
  void seek(const Position& position);

  /// Readies a journal for each of a stage's chunks or tasks. Each thread may then use its own.
  void open_chunks(std::size_t count);
  Journal& of_chunk(std::size_t ordinal);

private:
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<std::unique_ptr<Journal>> chunks_;
  std::size_t steps_ended_ = 0;
};

inline Journal::Mode journal_mode(const Tape& tape) { return tape.journal ? tape.journal->mode : Journal::Mode::idle; }
inline bool is_first_run(const Tape& tape) { return journal_mode(tape) != Journal::Mode::replaying; }

/// `memory`, or a pointer to what its bytes from offset `first` on held in the first run.
inline void* recall(Tape& tape, std::size_t stream, void* memory, std::ptrdiff_t first, std::size_t size) {
  if (size == 0 || journal_mode(tape) == Journal::Mode::idle) return memory;
  if (!is_first_run(tape)) return tape.journal->stream(stream).next(size) - first;
  tape.journal->stream(stream).append(as<std::byte>(memory) + first, size);
  return memory;
}

template <class T> T recall_scalar(Tape& tape, std::size_t stream, T value) {
  return load<T>(recall(tape, stream, &value, 0, sizeof value));
}

/// Throws std::logic_error if the elements are borrowed, and may be gone by the time that the reverse sweep runs.
void require_owned(const Tape& tape, const Storage& storage);

/// `object`, or a copy of it as it was in the first run. It is a container, or one of the runtime's parts of one.
template <class T> void* recall_object(Tape& tape, std::size_t stream, T* object) {
  if (journal_mode(tape) == Journal::Mode::idle) return object;
  if (!is_first_run(tape)) return load<void*>(tape.journal->stream(stream).next(sizeof(void*)));
  if constexpr (Container<T>) require_owned(tape, Access::storage(*object));
  if constexpr (std::is_same_v<T, Storage>) require_owned(tape, *object);
  tape.journal->stream(stream).append_copy(object, sizeof(T),
                                           [&] { return std::shared_ptr<void>(std::make_shared<T>(*object)); });
  return object;
}

/// What `compute` gives, or gave in the first run.
template <class F, class T = std::invoke_result_t<F>> T recall_result(Tape& tape, std::size_t stream, F compute) {
  if (journal_mode(tape) == Journal::Mode::idle) return compute();
  if constexpr (std::is_arithmetic_v<T>) return recall_scalar(tape, stream, is_first_run(tape) ? compute() : T{});
  if (!is_first_run(tape)) return *load<const T*>(tape.journal->stream(stream).next(sizeof(void*)));
  const auto result = std::make_shared<T>(compute());
  tape.journal->stream(stream).append_object(result);
  return *result;
}

/// The stream of the plans of tasks, which must run again where their journals are. Generated code uses the others.
inline constexpr std::size_t task_plan_stream = 0;

/// Throws std::runtime_error, for a step that did not repeat its first run.
[[noreturn]] void throw_step_differs();

} // namespace shardgrad::detail
