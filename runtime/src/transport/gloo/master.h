// Rank 0's side of the rendezvous. It stays for the life of the job, to tell latecomers why they are not wanted.
#pragma once

#include "transport/gloo/applicant.h"
#include "transport/gloo/http.h"

#include <vector>

namespace shardgrad::detail {

/// After this, a rank says what it is waiting for.
inline constexpr std::chrono::seconds quiet_wait{10};

/// Holds each round's requests until all ranks have made one. It answers `forbidden` to a process that is no part of
/// the job, and `gone` to all if the job cannot start.
class Master final : public http::Handler {
public:
  Master(const Applicant& own, std::chrono::seconds join_timeout, std::chrono::seconds silence_timeout);

  void handle(http::Request request) override;
  void tick() override;

private:
  struct Seat {
    std::optional<std::uint64_t> process;
    std::optional<http::Request> request;
  };

  /// Empty if it belongs to this job.
  std::string objection_to(const Applicant& applicant) const;
  void finish_round();
  void fail(const std::string& reason);

  Applicant own_;
  std::vector<Seat> seats_;
  int waiting_ = 0;
  /// Nothing once the job has started.
  std::optional<Round> round_ = Round::hosts;
  std::chrono::seconds patience_, silence_timeout_;
  std::chrono::steady_clock::time_point round_start_ = std::chrono::steady_clock::now();
  std::string last_turned_away_, failure_;
  bool has_spoken_ = false;
};

} // namespace shardgrad::detail
