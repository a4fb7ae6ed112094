#include "comm/launcher.h"
#include "exec/session.h"
#include "support/environment.h"

#include <shardgrad/exec/context.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

namespace shardgrad {
namespace detail {
namespace {

thread_local int body_depth = 0;

/// Oldest first. Never destroyed, because a Context may itself be a static.
std::vector<Session*>& open_sessions() {
  static auto* const sessions = new std::vector<Session*>;
  return *sessions;
}

Session* newest_session() { return open_sessions().empty() ? nullptr : open_sessions().back(); }

Session* open_world(int argc, char** argv, const Options& options) {
  std::unique_ptr<Transport> transport = connect_world(argc, argv);
  if (const std::size_t launched = launched_ranks(); launched > 1 && (!transport || transport->size() == 1))
    throw std::runtime_error("shardgrad: the launcher started " + std::to_string(launched) + " ranks, but " +
                             (transport ? "MPI sees only one; use the launcher of the MPI this program was built with"
                                        : "this build has no MPI; configure it with -DSHARDGRAD_MPI=ON"));
  return new Session(std::move(transport), options);
}

std::unique_ptr<Session> open_lone_session() {
  if (const std::size_t launched = launched_ranks(); launched > 1)
    throw std::logic_error("shardgrad: the launcher started " + std::to_string(launched) +
                           " ranks, but there is no Context; make a shardgrad::Context at the start of main");
  return std::make_unique<Session>(nullptr, Options());
}

} // namespace

Session& session() {
  if (Session* const newest = newest_session()) return *newest;
  thread_local const std::unique_ptr<Session> lone = open_lone_session();
  return *lone;
}

Session* join(const void* communicator, const Options& options) {
  return new Session(connect_to(communicator), options);
}

BodyScope::BodyScope() { ++body_depth; }
BodyScope::~BodyScope() { --body_depth; }

int threads_from_environment() {
  return static_cast<int>(
      std::min<std::size_t>(count_from_environment("OMP_NUM_THREADS"), std::numeric_limits<int>::max()));
}

bool flag_from_environment(const char* name) {
  const char* const text = std::getenv(name);
  if (text == nullptr) return false;
  constexpr std::string_view off[] = {"", "0", "false", "FALSE", "off", "OFF", "no", "NO"};
  return std::find(std::begin(off), std::end(off), text) == std::end(off);
}

bool in_body() { return body_depth > 0; }
bool reproducible() { return session().options().reproducible; }

bool checking() {
  const Session* const newest = newest_session();
  return newest != nullptr && newest->options().check;
}

void count_saved_bytes(std::size_t size) {
  if (Session* const newest = newest_session(); newest != nullptr && newest->options().stats) newest->count_saved(size);
}

Traffic traffic() {
  const Communicator::Counters& counters = session().comm().counters();
  return {counters.messages, counters.bytes, counters.largest_message};
}

} // namespace detail

Context::Context(int argc, char** argv, const Options& options) : Context(detail::open_world(argc, argv, options)) {}

Context::Context(detail::Session* session) : session_(session) { detail::open_sessions().push_back(session); }

Context::~Context() {
  std::erase(detail::open_sessions(), session_.get());
  if (session_->options().stats) session_->print_stats();
}

int rank() {
  detail::Session* const newest = detail::newest_session();
  return newest != nullptr ? newest->comm().rank() : 0;
}

int ranks() {
  detail::Session* const newest = detail::newest_session();
  return newest != nullptr ? newest->comm().size() : 1;
}

} // namespace shardgrad
