#include "rank.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

namespace shardgrad::launcher {
namespace {

std::string prefix_for(const Plan& plan, int rank) {
  return plan.prefixes ? std::string("[").append(std::to_string(rank)).append("] ") : "";
}

void describe_job(const Plan& plan, int rank, int place_on_host) {
  const std::pair<const char*, int> numbers[] = {{"RANK", rank},
                                                 {"WORLD_SIZE", plan.hosts * plan.ranks_here},
                                                 {"LOCAL_RANK", place_on_host},
                                                 {"LOCAL_WORLD_SIZE", plan.ranks_here},
                                                 {"MASTER_PORT", plan.master_port}};
  for (const auto& [name, value] : numbers) setenv(name, std::to_string(value).c_str(), 1);
  setenv("MASTER_ADDR", plan.master_address.c_str(), 1);
  if (const char* const asked = getenv("SG_TRANSPORT"); !asked || !*asked) setenv("SG_TRANSPORT", "gloo", 1);
  if (!plan.job.empty()) setenv("SG_JOB", plan.job.c_str(), 1);
  unsetenv("TORCHELASTIC_RUN_ID"); // That of an outer launcher would move the port.
}

void detach_from(pid_t launcher) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != launcher) _exit(EXIT_FAILURE);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

} // namespace

Rank::Rank(const Plan& plan, int place_on_host)
    : number_(plan.host_rank * plan.ranks_here + place_on_host),
      outputs_{Relay(STDOUT_FILENO, prefix_for(plan, number_)), Relay(STDERR_FILENO, prefix_for(plan, number_))} {
  const Descriptor out = outputs_[0].take_input(), err = outputs_[1].take_input();
  int ends[2];
  checked(pipe2(ends, O_CLOEXEC), "cannot make a pipe");
  Descriptor failures(ends[0]), report(ends[1]);
  const pid_t launcher = getpid();

  process_ = checked(fork(), "cannot start a process");
  int error = 0;
  if (process_ == 0) {
    detach_from(launcher);
    describe_job(plan, number_, place_on_host);
    if (number_ != 0) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    ioctl(out.get(), TIOCSCTTY, 0); // So a wrapper's children get SIGHUP when it is killed.
    dup2(out.get(), STDOUT_FILENO);
    dup2(err.get(), STDERR_FILENO);
    execvp(plan.command[0], plan.command);
    error = errno;
    _exit(write(report.get(), &error, sizeof error) > 0 ? EXIT_FAILURE : error);
  }
  report = Descriptor();
  if (read(failures.get(), &error, sizeof error) > 0)
    throw std::system_error(error, std::generic_category(), "cannot run '" + std::string(plan.command[0]) + "'");
}

void Rank::signal(int number) const { kill(-process_, number); }

std::optional<Rank::Ending> Rank::ending() const {
  siginfo_t info{};
  checked(waitid(P_PID, process_, &info, WEXITED | WNOHANG | WNOWAIT), "waitid");
  if (info.si_pid == 0) return std::nullopt;
  const std::string code = std::to_string(info.si_status);
  if (info.si_code == CLD_EXITED) return Ending{info.si_status, "exited with status " + code};
  return Ending{128 + info.si_status, "was killed by signal " + code + " (" + strsignal(info.si_status) + ")"};
}

} // namespace shardgrad::launcher
