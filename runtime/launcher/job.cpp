#include "job.h"

#include "rank.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <vector>

namespace shardgrad::launcher {
namespace {

/// After a failure, for the other ranks to end by themselves, which tells the other hosts the cause. Then for SIGTERM.
constexpr unsigned seconds_to_notice = 2, seconds_to_terminate = 5;

/// Puts a free port on loopback in the plan. While the socket stays open, only a server that asks for it by number gets
/// it.
Descriptor reserve_port(Plan& plan) {
  Descriptor reserved(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket"));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t length = sizeof address;
  checked(bind(reserved.get(), reinterpret_cast<sockaddr*>(&address), length), "cannot find a free port on loopback");
  getsockname(reserved.get(), reinterpret_cast<sockaddr*>(&address), &length);
  const int on = 1;
  setsockopt(reserved.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  plan.master_address = "127.0.0.1";
  plan.master_port = ntohs(address.sin_port);
  return reserved;
}

Descriptor catch_signals() {
  std::signal(SIGCHLD, SIG_DFL); // If it was ignored, the ranks' statuses would be lost.
  sigset_t caught;
  sigemptyset(&caught);
  for (const int each :
       {SIGCHLD, SIGALRM, SIGPIPE, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT})
    sigaddset(&caught, each);
  sigprocmask(SIG_BLOCK, &caught, nullptr);
  return Descriptor(checked(signalfd(-1, &caught, SFD_CLOEXEC), "signalfd"));
}

class Job {
public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  /// A job that has failed leaves nothing running.
  ~Job() {
    if (status_ != 0 || !running_.empty()) signal_all(SIGKILL);
    for (const Rank& rank : ranks_) waitpid(rank.process(), nullptr, 0);
  }

  int run(const Plan& plan) {
    ranks_.reserve(plan.ranks_here);
    for (int place = 0; place < plan.ranks_here; ++place) running_.push_back(&ranks_.emplace_back(plan, place));
    while (!running_.empty()) await_events();
    for (Rank& rank : ranks_) drain(rank);
    return status_;
  }

private:
  static void drain(Rank& rank) {
    for (Relay& output : rank.outputs()) output.drain();
  }

  void signal_all(int number) const {
    for (const Rank& rank : ranks_) rank.signal(number);
  }

  void await_events() {
    std::vector<pollfd> sources;
    for (Rank& rank : ranks_)
      for (const Relay& output : rank.outputs()) sources.push_back({output.source(), POLLIN, 0});
    sources.push_back({signals_.get(), POLLIN, 0});
    if (poll(sources.data(), sources.size(), -1) <= 0) return;

    auto source = sources.begin();
    for (Rank& rank : ranks_)
      for (Relay& output : rank.outputs())
        if (source++->revents != 0) output.pump();
    signalfd_siginfo info{};
    if (source->revents != 0 && read(signals_.get(), &info, sizeof info) > 0)
      handle(static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid));
  }

  void handle(int signal, pid_t sender) {
    switch (signal) {
    case SIGCHLD: // Several may come as one, which names the first.
      std::erase_if(running_, [&](Rank* rank) { return rank->process() == sender && has_ended(*rank); });
      std::erase_if(running_, [&](Rank* rank) { return has_ended(*rank); });
      break;
    case SIGALRM:
      signal_all(std::exchange(has_terminated_, true) ? SIGKILL : SIGTERM);
      alarm(seconds_to_terminate);
      break;
    case SIGTSTP: // A process in a session of its own would ignore it.
      signal_all(SIGSTOP);
      std::raise(SIGSTOP);
      break;
    case SIGINT: signal_all(std::exchange(was_interrupted_, true) ? SIGKILL : SIGINT); break;
    case SIGPIPE: break; // The write fails too.
    default: signal_all(signal);
    }
  }

  bool has_ended(Rank& rank) {
    const std::optional<Rank::Ending> ending = rank.ending();
    if (!ending || ending->status == 0 || status_ != 0) return ending.has_value();
    status_ = ending->status;
    drain(rank);
    std::fprintf(stderr, "shardgrad-run: rank %d %s\n", rank.number(), ending->description.c_str());
    alarm(seconds_to_notice);
    return true;
  }

  Descriptor signals_ = catch_signals();
  std::vector<Rank> ranks_;
  std::vector<Rank*> running_;
  int status_ = 0;
  bool has_terminated_ = false, was_interrupted_ = false;
};

} // namespace

int run_job(Plan plan) {
  const Descriptor port = plan.master_address.empty() ? reserve_port(plan) : Descriptor();
  return Job().run(plan);
}

} // namespace shardgrad::launcher
