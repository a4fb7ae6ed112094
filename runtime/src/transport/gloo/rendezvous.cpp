#include "transport/gloo/rendezvous.h"

#include "transport/gloo/master.h"

#include <shardgrad/support/hash.h>

#include <sys/random.h>

#include <cstdio>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace shardgrad::detail {
namespace {

using namespace std::chrono_literals;

/// How much longer than the master a rank waits, so as to hear its verdict.
constexpr auto time_for_verdict = 2s;
/// How long a master that has failed stays, to tell the ranks that are on their way.
constexpr auto time_for_latecomers = 1s;
constexpr auto first_pause = 2ms, longest_pause = 250ms;
/// The longest IPv6 address, with a zone.
constexpr std::size_t host_record = 64;

Applicant applicant_for(const Launch& launch) {
  Hash version;
  version.add_text(SHARDGRAD_VERSION);
  Applicant applicant{Round::hosts, launch.rank, launch.ranks, version.value(), launch.job, launch.binary, 0};
  if (getentropy(&applicant.process, sizeof applicant.process) != 0)
    throw std::system_error(errno, std::generic_category(), "shardgrad: getentropy");
  return applicant;
}

} // namespace

Rendezvous::Rendezvous(const Launch& launch) : launch_(launch), me_(applicant_for(launch)) { join(); }

std::string Rendezvous::master_name() const {
  const bool is_number = !master_ || master_->host() == launch_.master;
  return launch_.master + (is_number ? "" : " (" + master_->host() + ")") + ", port " + std::to_string(launch_.port);
}

void Rendezvous::serve() {
  try {
    server_.emplace(*master_, longest_record * launch_.ranks,
                    std::make_unique<Master>(me_, launch_.join_timeout, launch_.silence_timeout));
  } catch (const std::system_error& error) {
    const std::string failure = "shardgrad: rank 0 cannot listen at " + master_name() + ": " + error.code().message();
    // If another rank 0 is there, it must learn of this one.
    std::string problem;
    try {
      ask({}, time_for_verdict, problem);
    } catch (const std::runtime_error& verdict) {
      throw std::runtime_error(failure + "\n" + verdict.what());
    }
    throw std::runtime_error(failure + (error.code() == std::errc::address_not_available
                                            ? "; the master must be the host of rank 0"
                                            : "; choose another port, in --master, MASTER_PORT or SG_PORT"));
  }
}

void Rendezvous::join() {
  const auto start = std::chrono::steady_clock::now();
  bool has_spoken = false;
  for (auto pause = first_pause;; pause = std::min(2 * pause, longest_pause)) {
    // The master's name and route may appear late, as a container's do.
    std::string problem, host;
    try {
      host = master_.emplace(launch_.master, launch_.port).source_host();
    } catch (const std::runtime_error& error) {
      problem = error.what();
    }
    if (problem.empty()) {
      if (launch_.rank == 0 && !server_) serve();
      host.resize(host_record);
      if (const auto all = ask(std::vector(launch_.ranks, host), launch_.join_timeout + time_for_verdict, problem)) {
        for (const std::string& each : *all) hosts_.push_back(each.substr(0, each.find('\0')));
        return;
      }
    }

    const auto waited = std::chrono::steady_clock::now() - start;
    const std::string who = "shardgrad: rank " + std::to_string(launch_.rank);
    if (waited > launch_.join_timeout)
      throw std::runtime_error(who + " found no master, rank 0, at " + master_name() + " within " +
                               std::to_string(launch_.join_timeout.count()) + " s (SG_JOIN_TIMEOUT): " + problem);
    if (waited > quiet_wait && !std::exchange(has_spoken, true))
      std::fprintf(stderr, "%s is waiting for the master at %s: %s\n", who.c_str(), master_name().c_str(),
                   problem.c_str());
    std::this_thread::sleep_for(pause);
  }
}

std::vector<std::string> Rendezvous::exchange(const std::vector<std::string>& addresses) {
  me_.round = Round::addresses;
  std::string problem;
  if (auto theirs = ask(addresses, launch_.silence_timeout + time_for_verdict, problem)) return std::move(*theirs);
  throw std::runtime_error("shardgrad: rank " + std::to_string(launch_.rank) + " lost the master, rank 0, at " +
                           master_name() + ": " + problem);
}

std::optional<std::vector<std::string>> Rendezvous::ask(const std::vector<std::string>& records,
                                                        std::chrono::seconds patience, std::string& problem) {
  std::string body;
  for (const std::string& record : records) body += record;
  const http::Response response = http::post(*master_, me_.path(), body, patience);
  if (!response.body.starts_with(master_greeting)) {
    problem = response.status == http::Status::none ? response.body : "another program listens there";
    return std::nullopt;
  }
  const std::string answer = response.body.substr(master_greeting.size());
  if (response.status == http::Status::not_found) {
    problem = answer;
    return std::nullopt;
  }
  if (response.status == http::Status::forbidden)
    throw std::runtime_error("shardgrad: rank " + std::to_string(launch_.rank) + " was turned away at " +
                             master_name() + ", because " + answer);
  if (response.status != http::Status::ok) {
    if (server_) std::this_thread::sleep_for(time_for_latecomers);
    throw std::runtime_error("shardgrad: the job at " + master_name() + " cannot start: " + answer);
  }
  const std::size_t length = answer.size() / launch_.ranks;
  std::vector<std::string> theirs(launch_.ranks);
  for (std::size_t from = 0; from < theirs.size(); ++from) theirs[from] = answer.substr(from * length, length);
  return theirs;
}

} // namespace shardgrad::detail
