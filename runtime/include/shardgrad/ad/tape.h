// All that the forward sweep of one thread leaves for the reverse sweep.
#pragma once

#include <shardgrad/ad/arena.h>
#include <shardgrad/ad/heap.h>
#include <shardgrad/ad/open_sums.h>
#include <shardgrad/ad/reduced_shadows.h>

#include <memory>
#include <utility>

namespace shardgrad::detail {

class Deferred;
class Journal;
struct KnownMemory;
struct OwnCotangents;
class StageTap;
struct StateHeap;

class Tape {
public:
  struct Release {
    void operator()(Tape* tape) const;
  };
  using Handle = std::unique_ptr<Tape, Release>;
  struct Mark {
    Arena::Mark memory;
    std::size_t objects, counted, elsewhere;
  };

  ReducedShadows reduced;
  Arena scratch;
  /// What is left of these is freed with the tape: the program's own heap memory after an exception, and tangents.
  HeapBlocks tracked, tangent_heap;
  /// Only if something outlives a step of a loop that keeps no other memory of it.
  std::shared_ptr<StateHeap> state_heap;
  /// The memory of states that checkpointed loops no longer hold, for later loops and calls.
  std::vector<std::vector<std::byte>> spare_states;
  /// Only if a checkpointed loop has effects, or reads what may change.
  Journal* journal = nullptr;
  /// Only if each rank has its own share of every cotangent.
  OwnCotangents* own_cotangents = nullptr;
  /// Only while the elements of a sharded result each get their own gradient.
  StageTap* tap = nullptr;
  /// The reverse sweep may run after the arguments are gone.
  bool outlives_arguments = false;
  /// Adjoints must run in the same chunks as their stages, even where nothing was saved.
  bool depends_on_chunks = false;
  /// For the next stage that adds to sums.
  std::vector<OpenSums> open_sums;
  /// How many elements away from its own an element's adjoint may add, through the shadows of rolled containers.
  std::size_t shadow_reach = 0;
  /// Only if stages have left the parameters' cotangents to be summed at the end of this reverse sweep.
  std::shared_ptr<Deferred> deferred;
  /// Only if stages run on a GPU.
  std::shared_ptr<KnownMemory> known;
  /// Only stages and primitives touch the derivatives of containers, so those may stay on that GPU.
  bool has_shadows_on_device = false;

  /// An empty tape, which reuses the memory of an earlier one.
  static Handle acquire();
  ~Tape();

  // A stack of saved values. Popping leaves them in place, so that the reverse sweep can run again from `seek`.
  template <class... T> SG_ALWAYS_INLINE void push(const T&... values) {
    constexpr std::size_t size = frame_size<T...>;
    if (static_cast<std::size_t>(limit_ - top_) < size) grow(size);
    std::byte* to = top_;
    top_ = to + size;
    ((detail::store(to, values), to += sizeof(T)), ...);
  }
  template <class... T> SG_ALWAYS_INLINE void pop(T&... values) {
    const std::byte* from = top_ -= frame_size<T...>;
    ((values = load<T>(from), from += sizeof(T)), ...);
  }
  /// Room for all that a loop of `count` iterations saves, at once.
  void* push_array(std::size_t count, std::size_t size) {
    const std::size_t bytes = array_size(count, size);
    if (static_cast<std::size_t>(limit_ - top_) < bytes) grow(bytes);
    return std::exchange(top_, top_ + bytes);
  }
  void* pop_array(std::size_t count, std::size_t size) { return top_ -= array_size(count, size); }
  std::size_t position() const { return static_cast<std::size_t>(top_ - base_); }
  /// Goes to the end of what was saved for good.
  void seek(std::size_t position) { resume_at(saved_ = position); }
  /// Lets the reverse sweep push values without overwriting those.
  void seek_past_saved() { resume_at(position() < saved_ ? saved_ : position()); }
  void resume_at(std::size_t position) { top_ = base_ + position; }

  void* reserve(std::size_t count, std::size_t size, Fill fill = Fill::nothing,
                std::align_val_t alignment = ordinary_alignment) {
    return kept_.allocate(byte_count(count, size), fill, alignment);
  }

  /// Zeros for the derivatives of a container's elements, between margins of zeros.
  void* reserve_shards(std::size_t count, std::size_t size);
  /// The heap memory that is still in use now belongs to a result.
  void stop_tracking() { tracked.forget(); }

  /// From now on all ranks save the same amounts in the same order, so they can check together that they have room.
  void share_out_of_memory();
  /// Notes bytes that every rank is about to save, and now and then makes that check.
  void count_on_all_ranks(std::size_t bytes) {
    if ((counted_ += bytes) > agreed_count_) agreed_count_ = agree_on_room(counted_, bytes);
  }

  /// An object that lives as long as the tape.
  template <class T, class... Args> T& make(Args&&... arguments) {
    T* const object =
        ::new (reserve(1, sizeof(T), Fill::nothing, std::align_val_t{alignof(T)})) T(std::forward<Args>(arguments)...);
    if constexpr (!std::is_trivially_destructible_v<T>)
      objects_.push_back({object, [](void* each) { std::destroy_at(as<T>(each)); }});
    return *object;
  }

  Mark mark() const { return {kept_.mark(), objects_.size(), counted_, elsewhere_}; }
  void rewind(const Mark& mark) {
    for (; objects_.size() > mark.objects; objects_.pop_back()) objects_.back().destroy(objects_.back().object);
    kept_.rewind(mark.memory);
    counted_ = mark.counted;
    elsewhere_ = mark.elsewhere;
  }
  std::size_t bytes_used() const { return position() + kept_.used(); }
  /// Notes bytes on the tapes of its objects, for a checkpointed loop to weigh.
  void count_elsewhere(std::size_t bytes) { elsewhere_ += bytes; }
  std::size_t bytes_elsewhere() const { return elsewhere_; }
  /// With scratch memory. It is the same in every run.
  std::size_t bytes_taken() const { return position() + kept_.mark().taken + scratch.mark().taken; }
  std::size_t parameter_reals() const { return reduced.parameter_reals(); }
  /// Of a reproducible sum, each of whose elements does work enough to pay for copying this many reals.
  std::size_t shortest_block(std::size_t reals_per_element) const;

private:
  struct Owned {
    void* object;
    void (*destroy)(void*);
  };

  // Frames that hold tiles keep them aligned to a vector, as far as the frames around them allow.
  template <class... T> static constexpr std::size_t frame_unit = ((alignof(T) >= 32) || ...) ? 32 : 8;
  template <class... T>
  static constexpr std::size_t frame_size =
      ((sizeof(T) + ...) + frame_unit<T...> - 1) / frame_unit<T...> * frame_unit<T...>;
  static std::size_t array_size(std::size_t count, std::size_t size) { return (byte_count(count, size) + 7) / 8 * 8; }
  static constexpr std::size_t unlimited = ~std::size_t{0};

  Tape();
  void grow(std::size_t more);
  void move_to_huge_pages();
  std::size_t agree_on_room(std::size_t total, std::size_t more);

  std::size_t saved_ = 0, capacity_ = 0, counted_ = 0, elsewhere_ = 0;
  /// How far the stack and the count may go before the ranks check their room again.
  std::size_t agreed_position_ = unlimited, agreed_count_ = unlimited;
  void* allocation_ = nullptr;
  std::byte *base_ = nullptr, *top_ = nullptr, *limit_ = nullptr;
  Arena kept_;
  std::vector<Owned> objects_;
  const void* user_;              // tells the threads apart
  std::size_t on_huge_pages_ = 0; // the capacity when it last moved to them
  std::size_t idle_bytes_ = 0;    // its size when it was last released
  unsigned light_uses_ = 0;       // how many calls in a row have used little of that
};

/// A local variable that generated code constructs and destroys itself.
template <class T, std::size_t alignment> union alignas(alignment) alignas(T) Space {
  SG_ALWAYS_INLINE Space() {}
  SG_ALWAYS_INLINE explicit Space(Fill /*zeros*/) { std::memset(static_cast<void*>(this), 0, sizeof(T)); }
  SG_ALWAYS_INLINE ~Space() {}

  T object;
};

/// Memory until the end of a block.
class Scratch {
public:
  Scratch(Tape& tape, std::size_t count, std::size_t size, Fill fill = Fill::nothing,
          std::align_val_t alignment = ordinary_alignment)
      : arena_(tape.scratch), mark_(arena_.mark()), data_(arena_.allocate(byte_count(count, size), fill, alignment)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { arena_.rewind(mark_); }

  void* data() const { return data_; }

private:
  Arena& arena_;
  Arena::Mark mark_;
  void* data_;
};

/// Takes back what one element, or one iteration of a loop, put on the tape.
class Rewind {
public:
  explicit Rewind(Tape& tape) : tape_(tape), mark_(tape.mark()) {}
  Rewind(const Rewind&) = delete;
  Rewind& operator=(const Rewind&) = delete;
  ~Rewind() { tape_.rewind(mark_); }

private:
  Tape& tape_;
  Tape::Mark mark_;
};

} // namespace shardgrad::detail
