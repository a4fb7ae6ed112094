// The collective calls that a rank is within, and what the other ranks have yet to confirm about them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

namespace shardgrad::detail {

class OpenCalls {
public:
  /// An argument's fingerprint or, with no argument, the start of a call. The names are string literals.
  struct Claim {
    const char* call;
    const char* argument;
    std::uint64_t fingerprint;
  };

  /// Throws std::logic_error if another thread has a call open.
  void open(const char* call);
  void close();
  void claim(const char* argument, std::uint64_t fingerprint);

  bool is_open_on_this_thread() const { return caller_ == std::this_thread::get_id(); }
  /// The call that the user made.
  const char* outermost() const { return calls_.empty() ? "an exchange between ranks" : calls_.front(); }
  std::span<const Claim> unconfirmed() const { return unconfirmed_; }
  /// Equal on ranks whose outermost calls and unconfirmed claims are.
  std::uint64_t digest() const;
  /// After all ranks have compared their digests.
  void forget_claims();
  /// Whether they have done so within the outermost call, so that each now knows what the others will do.
  bool are_in_step() const { return are_in_step_; }
  /// Leaves the claims so far to later digests alone, for an operation at which the ranks do not all meet.
  void postpone_claims();

private:
  std::atomic<std::thread::id> caller_;
  std::vector<const char*> calls_;
  std::vector<Claim> unconfirmed_;
  std::uint64_t postponed_ = 0;
  bool are_in_step_ = false;
};

[[noreturn]] void throw_concurrent_calls();

} // namespace shardgrad::detail
