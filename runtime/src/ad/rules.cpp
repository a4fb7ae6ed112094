#include <shardgrad/ad/custom_rules.h>
#include <shardgrad/ad/private_copies.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {
namespace {

template <class To, class From> void add_run(void* first, std::size_t offset, const From* reals, std::size_t count) {
  To* const shadow = as<To>(private_copy<To>(fetch(first))) + offset;
  for (std::size_t i = 0; i < count; ++i) shadow[i] += static_cast<To>(reals[i]);
}

} // namespace

template <class Real> void Sink::add_any(const Real* reals, std::size_t count) {
  for (std::size_t added = 0; added < count;) {
    if (runs_.empty()) throw_wrong_shape();
    const ShadowRun& run = runs_.front();
    const std::size_t length = std::min(count - added, run.count - done_);
    if (reals && run.first)
      (run.of_floats ? add_run<float, Real> : add_run<double, Real>)(run.first, done_, reals + added, length);
    added += length;
    done_ += length;
    if (done_ < run.count) continue;
    runs_ = runs_.subspan(1);
    done_ = 0;
  }
}

void Sink::add_reals(const double* reals, std::size_t count) { add_any(reals, count); }
void Sink::add_reals(const float* reals, std::size_t count) { add_any(reals, count); }

void* Sink::next_run() {
  const ShadowRun& run = runs_.front();
  runs_ = runs_.subspan(1);
  return run.first ? PrivateCopies::find(fetch(run.first), run.of_floats) : nullptr;
}

void Sink::finish() const {
  if (!runs_.empty()) throw_wrong_shape();
}

void Footprint::add_bytes(const void* first, std::size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(first);
  const std::size_t argument = arguments_.size() - 1;
  Run* const last = !runs_.empty() && runs_.back().argument == argument ? &runs_.back() : nullptr;
  if (last && last->begin <= begin && begin <= last->end) last->end = std::max(last->end, begin + bytes);
  else if (bytes > 0) runs_.push_back({begin, begin + bytes, argument});
}

void Footprint::require_apart() {
  std::ranges::sort(runs_, {}, &Run::begin);
  for (const Run& run : runs_) {
    Taken& own = arguments_[run.argument];
    for (const Taken& other : arguments_)
      if (&other != &own && run.begin < other.end && (own.is_written || other.is_written))
        throw std::invalid_argument("shardgrad: a function with a custom rule writes to an argument that overlaps "
                                    "another; pass it a copy of the one that it only reads");
    own.end = std::max(own.end, run.end);
  }
}

void throw_wrong_shape() { throw std::length_error("shardgrad: a custom rule changed the shape of a cotangent"); }

void throw_cannot_keep(const char* message) { throw std::logic_error(std::string("shardgrad: ") + message); }

} // namespace shardgrad::detail
