#include "exec/session.h"
#include "support/environment.h"
#include "transport/collectives.h"
#include "transport/connect.h"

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

/// The new context would wait for ever for a rank that has gone to an operation instead.
void announce_to_earlier_world() {
  const std::vector<Session*>& open = open_sessions();
  const auto world = std::find_if(open.rbegin(), open.rend(), [](const Session* each) { return each->has_all_ranks; });
  if (world == open.rend()) return;
  Communicator& comm = (*world)->comm();
  comm.calls().open("the making of a Context");
  Failure failure;
  failure.guard(0, [&] { meet(comm, Collective::confirm); });
  comm.calls().close();
  if (failure) std::rethrow_exception(failure.error);
}

Session* open_world(int argc, char** argv, const Options& options) {
  announce_to_earlier_world();
  auto* const world = new Session(connect_world(argc, argv, options.check), options);
  world->has_all_ranks = true;
  return world;
}

std::unique_ptr<Session> open_lone_session() {
  if (const std::size_t launched = launched_ranks(); launched > 1)
    throw std::logic_error("shardgrad: the launcher started " + std::to_string(launched) +
                           " ranks, but there is no Context; make a shardgrad::Context at the start of main");
  return std::make_unique<Session>(nullptr, Options());
}

} // namespace

Session* newest_session() { return open_sessions().empty() ? nullptr : open_sessions().back(); }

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

bool flag_from_environment(const char* name, bool if_unset) {
  const char* const text = std::getenv(name);
  if (text == nullptr || *text == '\0') return if_unset;
  constexpr std::string_view off[] = {"0", "false", "FALSE", "off", "OFF", "no", "NO"};
  return std::find(std::begin(off), std::end(off), text) == std::end(off);
}

std::string device_from_environment() {
  const char* const text = std::getenv("SG_DEVICE");
  return text != nullptr && *text != '\0' ? text : "auto";
}

bool in_body() { return body_depth > 0; }
bool reproducible() { return session().options().reproducible; }

void count_saved_bytes(std::size_t size) {
  if (Session* const newest = newest_session(); newest != nullptr && newest->options().stats) newest->count_saved(size);
}

Traffic traffic() { return session().comm().counters(); }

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
