#include <shardgrad/ad/journal.h>

#include <algorithm>
#include <stdexcept>

namespace shardgrad::detail {

void Stream::append(const void* bytes, std::size_t size) {
  stored_.insert(stored_.end(), as<const std::byte>(bytes), as<const std::byte>(bytes) + size);
  position_ += size;
}

void Stream::append_object(std::shared_ptr<void> object) {
  const void* const place = copies_.emplace_back(std::move(object)).get();
  append(&place, sizeof place);
}

void Stream::end_step() {
  const std::size_t length = stored_.size() - open_.offset;
  if (length == 0) return;
  const bool repeats = !segments_.empty() && segments_.back().period == length &&
                       std::memcmp(&stored_[segments_.back().offset], &stored_[open_.offset], length) == 0;
  if (repeats) stored_.resize(open_.offset);
  else segments_.push_back({open_.start, open_.offset, length});
  open_ = {open_.start + length, stored_.size(), 0};
  run_ = run_end_ = 0;
}

void Stream::find_run(std::size_t size) {
  if (position_ >= open_.start) {
    run_ = open_.offset + position_ - open_.start;
    run_end_ = stored_.size();
  } else {
    const Segment& segment = std::ranges::upper_bound(segments_, position_, {}, &Segment::start)[-1];
    run_ = segment.offset + (position_ - segment.start) % segment.period;
    run_end_ = segment.offset + segment.period;
  }
  if (run_ + size > run_end_) throw_step_differs();
}

void Stream::append_copy(const void* object, std::size_t size, FunctionRef<std::shared_ptr<void>()> copy) {
  if (const std::span bytes(as<const std::byte>(object), size); !std::ranges::equal(bytes, last_copied_)) {
    copies_.push_back(copy());
    last_copied_.assign(bytes.begin(), bytes.end());
  }
  const void* const latest = copies_.back().get();
  append(&latest, sizeof latest);
}

Stream& Journal::stream(std::size_t number) {
  while (streams_.size() <= number) streams_.push_back(std::make_unique<Stream>());
  return *streams_[number];
}

Journal& Journal::of_chunk(std::size_t ordinal) { return *chunks_[ordinal]; }

void Journal::end_step() {
  ++steps_ended_;
  for (const auto& each : streams_) each->end_step();
  for (const auto& chunk : chunks_) chunk->end_step();
}

Journal::Position Journal::position() const {
  Position position;
  for (const auto& each : streams_) position.streams.push_back(each->position());
  for (const auto& chunk : chunks_) position.chunks.push_back(chunk->position());
  return position;
}

// What was added since the position was taken goes back to its start.
void Journal::seek(const Position& position) {
  static const Position start;
  for (std::size_t k = 0; k < streams_.size(); ++k)
    streams_[k]->seek(k < position.streams.size() ? position.streams[k] : 0);
  for (std::size_t k = 0; k < chunks_.size(); ++k)
    chunks_[k]->seek(k < position.chunks.size() ? position.chunks[k] : start);
}

void Journal::open_chunks(std::size_t count) {
  while (chunks_.size() < count) chunks_.push_back(std::make_unique<Journal>());
  for (std::size_t k = 0; k < count; ++k) chunks_[k]->mode = mode;
}

void require_owned(const Tape& tape, const Storage& storage) {
  if (tape.outlives_arguments && !storage.owner && storage.layout.local_size() > 0)
    throw std::logic_error("shardgrad: a vjp cannot keep the borrowed container that a checkpointed loop reads; pass "
                           "it as a parameter of its own, or make it with from_local");
}

void throw_step_differs() {
  throw std::runtime_error("shardgrad: a step of a checkpointed loop took another course when it ran again; its "
                           "branches must not hang on rounding");
}

} // namespace shardgrad::detail
