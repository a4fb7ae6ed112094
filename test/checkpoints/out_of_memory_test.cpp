// Running out of memory for saved values.
#include "models.sg.h"

#include <gtest/gtest.h>
#include <shardgrad/ad/headroom.h>

#include <filesystem>
#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

namespace {

namespace fs = std::filesystem;
constexpr std::size_t megabyte = std::size_t{1} << 20;

/// Limits the address space of the last rank to a little more than it has, as `ulimit -v` would.
class LastRankIsShort {
public:
  LastRankIsShort() {
    getrlimit(RLIMIT_AS, &before_);
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit tight{pages * static_cast<std::size_t>(getpagesize()) + 24 * megabyte, before_.rlim_max};
    if (sg::rank() == sg::ranks() - 1) setrlimit(RLIMIT_AS, &tight);
    // A real limit is there from the start. This makes the runtime look again.
    sg::detail::has_room_for(1024 * megabyte);
  }
  LastRankIsShort(const LastRankIsShort&) = delete;
  LastRankIsShort& operator=(const LastRankIsShort&) = delete;
  ~LastRankIsShort() { setrlimit(RLIMIT_AS, &before_); }

private:
  rlimit before_{};
};

class OutOfMemory : public testing::TestWithParam<Waste> {};

TEST_P(OutOfMemory, IsAnErrorOnEveryRank) {
  const double slope = wasteful_grad(0.5, 3, GetParam()).d_x;
  try {
    const LastRankIsShort limit;
    wasteful_grad(0.5, 1'000'000'000, GetParam());
    ADD_FAILURE() << "it fitted";
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string(error.what()).find("SG_CHECKPOINT"), std::string::npos) << error.what();
  }
  EXPECT_EQ(wasteful_grad(0.5, 3, GetParam()).d_x, slope);
}

INSTANTIATE_TEST_SUITE_P(Of, OutOfMemory,
                         testing::Values(Waste::values, Waste::an_array, Waste::vectors, Waste::shards,
                                         Waste::in_a_body));

/// A folder that stands for the machine's /proc and /sys.
class MemoryLimits : public testing::Test {
protected:
  ~MemoryLimits() override { fs::remove_all(root_); }

  void write(const std::string& path, const std::string& text) const {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  std::pair<std::size_t, std::size_t> tightest() const {
    const auto [total, free] = sg::detail::tightest_memory_limit(root_);
    return {total, free};
  }

private:
  fs::path root_ = fs::temp_directory_path() / ("shardgrad_limits_" + std::to_string(getpid()));
};

TEST_F(MemoryLimits, TheTightestCounts) {
  using Limit = std::pair<std::size_t, std::size_t>;
  write("proc/meminfo", "MemTotal:  100 kB\nMemFree:  1 kB\nMemAvailable:  50 kB\n");
  EXPECT_EQ(tightest(), Limit(102400, 51200));

  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n0::/jobs/step\n");
  write("sys/fs/cgroup/jobs/step/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/memory.max", "9000\n");
  write("sys/fs/cgroup/jobs/memory.current", "8000\n");
  write("sys/fs/cgroup/jobs/memory.stat", "anon 5000\ninactive_file 2000\nactive_file 1000\n");
  EXPECT_EQ(tightest(), Limit(9000, 4000));

  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "700\n");
  write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "500\n");
  EXPECT_EQ(tightest(), Limit(700, 200));
}

} // namespace
