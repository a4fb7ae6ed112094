// The functions that generated code calls, and the guarantees that rest on them.
#include "modes.h"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <thread>

namespace sg = shardgrad;
using namespace shardgrad::detail;
using std::size_t;
using Doubles = std::vector<double>;

namespace {

class Stages : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Stages, all_modes(), mode_name);

TEST_P(Stages, ChunksTileThePartAndHaveTheirOwnLayout) {
  for (const size_t n : {0, 1, 5, 20, 100, 4099}) {
    for (const sg::Layout& layout : {sg::range(n).layout, stage_layout(lopsided(counting(n)))}) {
      const sg::Layout chunks = chunk_layout(layout);
      const auto start = [&](size_t k) {
        return std::min(k * chunk_length(layout, chunks) + std::min(k, longer_chunks(layout, chunks)),
                        layout.local_size());
      };
      run_chunks(layout, {}, [&](const Chunk& chunk, double*) {
        EXPECT_TRUE(chunk.begin == start(chunk.ordinal) && chunk.end == start(chunk.ordinal + 1) &&
                    chunk.end > chunk.begin);
      });
      EXPECT_EQ(start(chunk_count(layout)), layout.local_size());

      EXPECT_TRUE(chunks.local_size() == chunk_count(layout) && chunk_count(chunks) == chunk_count(layout));
      double count = 0;
      run_chunks(chunks, {&count, 1}, [](const Chunk&, double* partial) { *partial += 1; });
      EXPECT_EQ(count, chunks.size());
    }
  }
}

TEST_P(Stages, DefaultLayoutsAreNearlyEvenAndNeedNoRealigning) {
  for (const size_t n : {30'001, 1'000'003}) {
    const auto indices = sg::range(n);
    EXPECT_NEAR(indices.layout.local_size() * sg::ranks(), n, 0.02 * n);
    EXPECT_TRUE(stage_layout(indices) == indices.layout);
  }
}

TEST_P(Stages, SumAnyNumberOfDoubles) {
  for (const size_t count : {1, 600, 4095, 100'001}) {
    Doubles sums(count, -1);
    run_chunks(sg::range(8).layout, sums, [&](const Chunk& chunk, double* partial) {
      EXPECT_TRUE(in_body() && reinterpret_cast<std::uintptr_t>(partial) % 64 == 0 && partial[count - 1] == 0);
      for (size_t j = 0; j < count; ++j) partial[j] += static_cast<double>((chunk.end - chunk.begin) * j) / 8;
    });
    EXPECT_TRUE(sums == counting(count));
  }
}

TEST_P(Stages, DeferredSumsStayOnTheRank) {
  const sg::Layout layout = sg::range(50).layout;
  Doubles sums(2);
  run_chunks_deferred(layout, sums, 1, [](const Chunk& chunk, double* partial) {
    for (int j = 0; j < 2; ++j) partial[j] += static_cast<double>(chunk.end - chunk.begin);
  });
  EXPECT_EQ(sums, (Doubles{50, static_cast<double>(layout.local_size())}));
  all_reduce(std::span(sums).last(1));
  EXPECT_EQ(sums[1], 50);
}

TEST_P(Stages, TasksRunAgainWhereTheyRan) {
  for (const auto run : {run_tasks, run_branches}) {
    Doubles slots(40, -1), sums(1);
    const TaskPlan plan = run(40, sums, [&](const Chunk& task, double* partial) {
      slots[task.begin] = static_cast<double>(task.begin);
      *partial += 1;
    });
    EXPECT_EQ(sums[0], 40);
    EXPECT_FALSE(plan.mine().empty());
    EXPECT_EQ(share_results(plan, 40, slots.data()), counting(40));

    rerun_tasks(plan, sums, 1, [&](const Chunk& task, double* partial) { *partial += slots[task.begin]; });
    EXPECT_EQ(sums[0], 780);
    const auto failing_rule = [](const Chunk& task, double*) {
      if (task.begin >= 29) throw std::domain_error(std::to_string(task.begin));
    };
    EXPECT_EQ(message_of<std::domain_error>([&] { rerun_tasks(plan, sums, 1, failing_rule); }), "29");
  }
}

TEST(Tasks, GoToWhoeverIsFree) {
  // Task 0 holds its thread until the last task has left a file, which a fixed schedule would queue behind it.
  const sg::Context context(0, nullptr, options_for(sg::ranks() == 1 ? 2 : 1));
  const std::string signal = testing::TempDir() + "shardgrad-last-task-" + std::to_string(sg::broadcast(getpid()));
  const size_t last = 20 * static_cast<size_t>(sg::ranks());
  const TaskPlan plan = run_tasks(last + 1, {}, [&](const Chunk& task, double*) {
    if (task.begin == last) close(creat(signal.c_str(), 0600));
    while (task.begin == 0 && unlink(signal.c_str()) != 0) usleep(1000);
  });
  EXPECT_EQ(sg::sum(sg::from_local(Doubles(plan.mine().size(), 1))), last + 1);
  EXPECT_TRUE(sg::rank() != 0 || plan.mine().front() == 0);
}

/// Sums whose rounding depends on the order of every addition.
Doubles sensitive_results() {
  const auto term = [](size_t i) { return std::sin(static_cast<double>(i)) * std::exp(static_cast<double>(i % 31)); };
  const auto terms = [&](size_t i) { return Doubles{term(i), term(i + 1)}; };
  Doubles results{sg::pmap_reduce(45, term), sg::pmap_reduce(45, terms)[1]};
  for (const size_t n : {3, 77, 20011}) {
    const auto values = lopsided(sg::gather(sg::map(sg::range(n), term)));
    results.insert(results.end(),
                   {sg::sum(values), sg::map_reduce(sg::range(n), terms)[1], sg::reduce(values, 0, std::plus())});
  }
  return results;
}

/// A context of this rank alone, whatever joins the others.
sg::Context lone_context(const sg::Options& options) {
  const char* const chosen = std::getenv("SG_TRANSPORT");
  struct Restore {
    std::string transport;
    ~Restore() { setenv("SG_TRANSPORT", transport.c_str(), 1); }
  } const restore{chosen ? chosen : ""};
  setenv("SG_TRANSPORT", "none", 1);
  return {0, nullptr, options};
}

TEST(Reproducible, BitsDependOnNeitherRanksNorThreads) {
  Doubles alone;
  {
    const sg::Context context = lone_context(options_for(1, true));
    EXPECT_EQ(sg::ranks(), 1);
    alone = sensitive_results();
  }
  for (const int threads : {1, 2, 5}) {
    const sg::Context context(0, nullptr, options_for(threads, true));
    EXPECT_EQ(sensitive_results(), alone);
  }
}

TEST_P(Stages, ResultsHaveTheSameBitsOnEveryRank) {
  const Doubles mine = sensitive_results();
  EXPECT_EQ(sg::broadcast(mine, sg::ranks() - 1), mine);
}

TEST(Threads, OneAtATimeMayRunOperations) {
  const sg::Context context(0, nullptr, options_for(1));
  std::string message;
  sg::on_root(
      [&] { std::thread([&] { message = message_of<std::logic_error>([] { sg::sum(sg::range(9)); }); }).join(); });
  EXPECT_TRUE(sg::rank() != 0 || message.find("two threads") != std::string::npos) << message;
  EXPECT_EQ(sg::sum(sg::range(9)), 36);
}

TEST(Stats, ReportTimesAndBytes) {
  testing::internal::CaptureStderr();
  {
    sg::Options options = options_for(1);
    options.stats = true;
    const sg::Context context(0, nullptr, options);
    count_saved_bytes(1234);
  }
  const std::string report = testing::internal::GetCapturedStderr();
  for (const std::string& part : {"rank " + std::to_string(sg::rank()), std::string("compute"), std::string("waiting"),
                                  std::string("sent"), std::string("saved 1234 bytes")})
    EXPECT_NE(report.find(part), std::string::npos) << report;
}

TEST(Options, ComeFromTheEnvironment) {
  setenv("SG_CHECK", "1", 1);
  EXPECT_TRUE(sg::Options().check);
  setenv("SG_CHECK", "0", 1);
  EXPECT_FALSE(sg::Options().check);
  unsetenv("SG_CHECK");
  EXPECT_TRUE(sg::Options().check);
  EXPECT_THROW(sg::Context(0, nullptr, options_for(-1)), std::invalid_argument);
}

TEST(Messages, ASumIsOneAllReduce) {
  const Traffic before = traffic();
  Doubles sums(10);
  all_reduce(sums);
  const size_t per_all_reduce = traffic().messages - before.messages;
  run_chunks(sg::range(100).layout, sums, [](const Chunk&, double*) {});
  EXPECT_EQ(traffic().messages - before.messages, 2 * per_all_reduce);
  EXPECT_LE(per_all_reduce, std::ceil(std::log2(sg::ranks())));
}

TEST(Messages, SumsOfEveryLengthAreWhole) {
  // Either side of halving, of a meeting in front, and of segments.
  for (const size_t length : {4095, 4097, 8192 * sg::ranks() - 1, 8192 * sg::ranks() + 5, 262144 * sg::ranks() + 3}) {
    Doubles sums(length);
    for (size_t i = 0; i < length; ++i) sums[i] = static_cast<double>((i + 1) << sg::rank());
    all_reduce(sums);
    size_t wrong = 0;
    for (size_t i = 0; i < length; ++i) wrong += sums[i] != static_cast<double>((i + 1) * ((1U << sg::ranks()) - 1));
    EXPECT_EQ(wrong, 0U) << length;
  }
}

TEST(Messages, AreSplitAtTheLimit) {
  setenv("SG_MESSAGE_LIMIT", "1001", 1);
  const sg::Context context(0, nullptr, options_for(1));
  unsetenv("SG_MESSAGE_LIMIT");
  const Doubles values = counting(10'000);
  EXPECT_TRUE(sg::gather(sg::scatter(values)) == values && sg::broadcast(values) == values);
  EXPECT_EQ(sg::sum(sg::shuffle(sg::shard(values), 1)), 49'995'000);
  Doubles sums = sg::rank() == 0 ? values : Doubles(values.size());
  all_reduce(sums);
  EXPECT_TRUE(sums == values);
  EXPECT_EQ(traffic().largest_message, sg::ranks() == 1 ? 0U : 1001U);
}

TEST(Contexts, RefuseEachOthersContainers) {
  if (sg::ranks() == 1) GTEST_SKIP();
  const auto values = sg::shard(counting(5));
  const sg::Context alone = lone_context(options_for(1));
  EXPECT_THROW(sg::sum(values), std::logic_error);
}

} // namespace
