#include "ad/own_cotangents.h"

#include <shardgrad/ad/call.h>
#include <shardgrad/exec/context.h>

#include <stdexcept>
#include <string>

namespace shardgrad::detail {

void throw_invalid_call(const char* message) { throw std::invalid_argument(std::string("shardgrad: ") + message); }

void throw_out_of_range(const char* message) { throw std::out_of_range(std::string("shardgrad: ") + message); }

void throw_out_of_range(const char* message, std::int64_t index, std::uint64_t size) {
  throw std::out_of_range(std::string("shardgrad: ") + message + ": it is " + std::to_string(index) +
                          ", and the size is " + std::to_string(size));
}

void throw_other_shape() { throw_invalid_call("a tangent or cotangent does not have the shape of its value"); }

void throw_changed_argument(const char* name) {
  throw std::invalid_argument(std::string("shardgrad: the function changed its differentiable argument '") + name +
                              "', through another argument or a global; pass it a copy");
}

CallBase::CallBase(ReverseSweep sweep) : tape_(Tape::acquire()), sweep_(sweep), began_in_body_(in_body()) {}
CallBase::~CallBase() = default;

void CallBase::pull_back_one() {
  constexpr std::array one{1.0};
  count_saved_bytes(tape_->bytes_used());
  run_reverse_sweep(one);
}

void CallBase::run_reverse_sweep(std::span<const double> seeds) {
  // What ran on this rank alone has its reverse sweep there too, wherever that is asked for.
  std::optional<BodyScope> alone;
  if (began_in_body_) alone.emplace();
  const OwnCotangents* const own = tape_->own_cotangents;
  MessageLog* const messages = own ? own->messages : nullptr;
  seeds_ = !own || own->starts_sweep ? seeds : std::span<const double>();
  const std::size_t end = tape_->position();
  tape_->seek(end);
  try {
    if (messages) messages->begin_reverse_sweep();
    sweep_(*tape_);
    if (messages) messages->end_reverse_sweep();
    finish_deferred(*tape_);
  } catch (...) {
    keys_.restore();
    throw;
  }
  keys_.restore();
  for (const StandIn& each : stand_ins_) each.hand_back(each.shadow, each.owner);
  tape_->seek(end);
}

} // namespace shardgrad::detail
