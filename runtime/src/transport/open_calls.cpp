#include "transport/open_calls.h"

#include <shardgrad/support/hash.h>

#include <stdexcept>

namespace shardgrad::detail {

void OpenCalls::open(const char* call) {
  std::thread::id nobody;
  if (!is_open_on_this_thread() && !caller_.compare_exchange_strong(nobody, std::this_thread::get_id()))
    throw_concurrent_calls();
  calls_.push_back(call);
  claim(nullptr, 0);
}

void OpenCalls::close() {
  calls_.pop_back();
  if (!calls_.empty()) return;
  forget_claims();
  caller_ = std::thread::id();
}

void OpenCalls::claim(const char* argument, std::uint64_t fingerprint) {
  unconfirmed_.push_back({calls_.back(), argument, fingerprint});
}

void OpenCalls::forget_claims() {
  unconfirmed_.clear();
  postponed_ = 0;
  are_in_step_ = !calls_.empty();
}

void OpenCalls::postpone_claims() {
  postponed_ = digest();
  unconfirmed_.clear();
}

std::uint64_t OpenCalls::digest() const {
  Hash hash;
  hash.add_text(outermost());
  hash.add(postponed_);
  for (const Claim& each : unconfirmed_) {
    if (each.argument) hash.add(each.fingerprint);
    else hash.add_text(each.call);
  }
  return hash.value();
}

void throw_concurrent_calls() {
  throw std::logic_error("shardgrad: two threads ran operations at once; call them from the thread that made the "
                         "Context, and use pmap for work side by side");
}

} // namespace shardgrad::detail
