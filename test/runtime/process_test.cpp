// What the runtime makes of the process that it is in: its quota of processor time, and whether it was forked.
#include "../../runtime/src/support/control_groups.h"
#include "scratch_file.h"

#include <cmath>
#include <sys/wait.h>
#include <unistd.h>

namespace sg = shardgrad;

namespace {

class Process : public ScratchFile {
protected:
  void put(const std::string& name, const std::string& text) const {
    sg::on_root([&] {
      std::filesystem::create_directories(std::filesystem::path(folder + name).parent_path());
      std::ofstream(folder + name) << text;
    });
  }
  double quota() const {
    return sg::on_root([&] { return sg::detail::cpu_quota(folder); });
  }
};

TEST_F(Process, TheTightestQuotaCounts) {
  EXPECT_EQ(quota(), INFINITY);
  put("/proc/self/cgroup", "3:cpuset:/other\n0::/pod/job\n");
  put("/sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), INFINITY);
  put("/sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  put("/sys/fs/cgroup/cpu.max", "400000 100000\n");
  EXPECT_EQ(quota(), 2.5);
}

TEST_F(Process, AContainerSeesOnlyItsPartOfVersion1) {
  put("/proc/self/cgroup", "4:cpu,cpuacct:/docker/abc/job\n");
  put("/proc/self/mountinfo", "30 25 0:26 /docker/abc /groups/set rw - cgroup cgroup rw,cpuset\n"
                              "31 25 0:27 /docker/abc /groups/time rw master:1 - cgroup cgroup rw,cpu,cpuacct\n");
  put("/groups/time/cpu.cfs_quota_us", "-1\n");
  put("/groups/time/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(quota(), INFINITY);
  put("/groups/time/job/cpu.cfs_quota_us", "75000\n");
  put("/groups/time/job/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(quota(), 1.5);
}

TEST_F(Process, AForkedChildGetsTheAnswerOrIsRefused) {
  enum Outcome { right = 10, wrong, refused };
  sg::Options options;
  options.threads = 2;
  const sg::Context context(0, nullptr, options);
  const auto total = [] {
    return sg::map_reduce(sg::range(1000), [](int i) { return i; }) + sg::pmap_reduce(9, [](int i) { return i; });
  };
  EXPECT_EQ(total(), 499536);
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    try {
      _exit(total() == 499536 ? right : wrong);
    } catch (const std::logic_error&) {
      _exit(refused);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), sg::ranks() == 1 ? right : refused);
  EXPECT_EQ(total(), 499536);
}

} // namespace
