#include "transport/gloo/master.h"

#include "transport/gloo/rank_names.h"

#include <cstdio>
#include <utility>

namespace shardgrad::detail {
namespace {

void greet(http::Request request, http::Status status, const std::string& text) {
  request.answer(status, std::string(master_greeting) + text);
}

} // namespace

Master::Master(const Applicant& own, std::chrono::seconds join_timeout, std::chrono::seconds silence_timeout)
    : own_(own), seats_(own.ranks), patience_(join_timeout), silence_timeout_(silence_timeout) {}

std::string Master::objection_to(const Applicant& applicant) const {
  if (applicant.job != own_.job) return "it belongs to another job";
  if (applicant.ranks != own_.ranks)
    return "it is one of " + std::to_string(applicant.ranks) + " ranks, and the job there has " +
           std::to_string(own_.ranks);
  if (applicant.version != own_.version) return "it was built with another version of shardgrad";
  if (applicant.binary != own_.binary && applicant.binary != 0 && own_.binary != 0)
    return "it and rank 0 run different binaries";
  return "";
}

void Master::handle(http::Request request) {
  const std::optional<Applicant> applicant = Applicant::from_path(request.path());
  if (!applicant) return request.answer(http::Status::not_found, "");
  // It may be the next program of a script, whose rank 0 is still in this one.
  if (failure_.empty() && round_ != applicant->round)
    return greet(request, http::Status::not_found, "the job there already has all its ranks");
  if (const std::string objection = objection_to(*applicant); !objection.empty()) {
    last_turned_away_ = "; a rank " + std::to_string(applicant->rank) + " was turned away, because " + objection;
    return greet(request, http::Status::forbidden, objection);
  }

  Seat& seat = seats_[applicant->rank];
  // Rank 0's seat is never free, even before its own request has come.
  const std::optional<std::uint64_t> holder = applicant->rank == 0 ? own_.process : seat.process;
  if (failure_.empty() && holder && holder != applicant->process)
    fail("two processes are rank " + std::to_string(applicant->rank) + "; give each its own RANK or --host-rank");
  if (!failure_.empty()) return greet(request, http::Status::gone, failure_);

  if (seat.request) seat.request->answer(http::Status::not_found, ""); // Its connection broke.
  else ++waiting_;
  seat = {applicant->process, request};
  if (waiting_ == own_.ranks) finish_round();
}

void Master::finish_round() {
  const std::size_t record = seats_[0].request->body().size() / seats_.size();
  std::vector<std::string> columns(seats_.size());
  for (const Seat& sender : seats_) {
    const std::string_view row = sender.request->body();
    if (row.size() != record * seats_.size()) return fail("the ranks have different versions of Gloo");
    for (std::size_t to = 0; to < seats_.size(); ++to) columns[to] += row.substr(to * record, record);
  }
  for (std::size_t to = 0; to < seats_.size(); ++to) {
    greet(*seats_[to].request, http::Status::ok, columns[to]);
    seats_[to].request.reset();
  }
  waiting_ = 0;
  round_ = round_ == Round::hosts ? std::optional(Round::addresses) : std::nullopt;
  round_start_ = std::chrono::steady_clock::now();
  patience_ = silence_timeout_;
}

void Master::tick() {
  if (!round_ || !failure_.empty()) return;
  std::vector<int> absent;
  for (int rank = 0; rank < own_.ranks; ++rank)
    if (!seats_[rank].request) absent.push_back(rank);
  const auto waited = std::chrono::steady_clock::now() - round_start_;
  if (waited > quiet_wait && !std::exchange(has_spoken_, true))
    std::fprintf(stderr, "shardgrad: rank 0 is waiting for %s%s\n", name_ranks(absent).c_str(),
                 last_turned_away_.c_str());
  if (waited < patience_) return;
  const std::string seconds = std::to_string(patience_.count()) + " s";
  fail(name_ranks(absent) + (round_ == Round::hosts
                                 ? " did not join within " + seconds + " (SG_JOIN_TIMEOUT)" + last_turned_away_
                                 : " joined, and then died or went silent for " + seconds + " (SG_TIMEOUT)"));
}

void Master::fail(const std::string& reason) {
  failure_ = reason;
  for (Seat& seat : seats_) {
    if (seat.request) greet(*seat.request, http::Status::gone, failure_);
    seat.request.reset();
  }
}

} // namespace shardgrad::detail
