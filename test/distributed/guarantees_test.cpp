// What generated gradients promise about ownership, traffic, failures and bits.
#include "bodies.sg.h"
#include "copies.sg.h"
#include "fixtures.h"
#include "operations.sg.h"
#include "tile_memory.sg.h"

#if SHARDGRAD_TEST_MPI
#include <shardgrad/mpi.h>
#endif

#include <algorithm>
#include <optional>

namespace {

class Guarantees : public InEachMode {
protected:
  void SetUp() override { reset_probe(); }
  void TearDown() override { reset_probe(); }

  static void reset_probe() {
    model::forward_pass.reset();
    model::reverse_pass.reset();
  }
};
INSTANTIATE_TEST_SUITE_P(Modes, Guarantees, threaded_modes(), threaded_mode_name);

TEST_P(Guarantees, PullbackOutlivesBorrowedDataAndRepeats) {
  Regression problem(60);
  const auto own_part = [](const auto& xs) { return Reals(xs.local().begin(), xs.local().end()); };
  Reals X = own_part(problem.rows()), y = own_part(problem.targets());
  const auto run = model::least_squares_vjp(problem.w, sg::borrow(X, Regression::cols), sg::borrow(y));
  for (Reals* changed : {&X, &y, &problem.w}) std::ranges::fill(*changed, std::nan(""));

  EXPECT_TRUE(near(run.pullback(1).d_w, problem.d_w));
  for (double& slope : problem.d_w) slope *= -3;
  EXPECT_TRUE(near(run.pullback(-3).d_w, problem.d_w));
}

TEST_P(Guarantees, ShardedPullbackOutlivesBorrowedData) {
  Reals A{1, 2, 3, 4}, z{5, 6};
  const auto run = model::project_vjp({0, 0}, sg::borrow(z), sg::borrow(A, 2));
  for (Reals* changed : {&A, &z}) std::ranges::fill(*changed, std::nan(""));
  const auto d_z = run.pullback({10, 1}).d_z;
  EXPECT_EQ(Reals(d_z.local().begin(), d_z.local().end()), (Reals{12, 34}));
}

TEST_P(Guarantees, PullbackOutlivesBorrowedVectors) {
  std::vector<Reals> rows{{1, 2}, {3}};
  const auto run = model::ragged_vjp(2, sg::borrow(rows));
  for (Reals& row : rows) row.back() = std::nan("");
  EXPECT_EQ(run.pullback(1).d_scale, 5 * sg::ranks());
}

TEST_P(Guarantees, ABorrowedLocalMayBeRefilled) { EXPECT_EQ(model::refilled_grad(2, 4).d_scale, 110 * sg::ranks()); }

TEST_P(Guarantees, WhatRanInABodyIsPulledBackOnThatRankAlone) {
  std::vector<std::optional<model::layer_by_layer_vjp_result>> runs(4);
  const model::Weights weights{Reals(200, 2), std::vector<float>(200)};
  sg::pmap(runs.size(),
           [&](std::size_t k) { return runs[k].emplace(model::layer_by_layer_vjp({weights, weights}, k, 8)).value; });
  for (std::size_t k = 0; k < runs.size(); ++k)
    EXPECT_TRUE(!runs[k] || runs[k]->pullback(1).d_layers[0].left[0] == k) << k;
}

TEST_P(Guarantees, AContainerFromABodyIsSummedOnItsRankAlone) {
  sg::Sharded<Reals> mine;
  sg::map(sg::from_local(std::vector{0}),
          [&](int) { return (mine = sg::shard(std::vector{Reals{1, 2}, Reals{3}})).size(); });
  EXPECT_TRUE(mine.size() == 0 || model::ragged_grad(2, mine).d_scale == 5);
}

TEST_P(Guarantees, EachTaskAndItsAdjointRunOnceOnOneRank) {
  constexpr std::size_t n = 40;
  model::probed_tasks_grad(0.9, n);
  std::vector<int> visits;
  for (std::size_t task = 0; task < n; ++task) {
    visits.push_back(model::forward_pass.visits[task]);
    EXPECT_EQ(model::reverse_pass.visits[task], visits[task]) << task;
  }
  EXPECT_EQ(sg::sum(sg::from_local(std::vector<std::vector<int>>{visits})), std::vector<int>(n, 1));
}

TEST_P(Guarantees, ExceptionInABodyReachesEveryRank) {
  model::forward_pass.failing = {38, 39};
  EXPECT_EQ(message_of<std::domain_error>([] { model::probed_elements_grad(3, 40); }), "forward 38");
  model::forward_pass.failing = {39, 5};
  EXPECT_EQ(message_of<std::domain_error>([] { model::probed_elements_grad(3, 40); }), "forward 5");
  EXPECT_EQ(message_of<std::domain_error>([] { model::probed_tasks_grad(1, 40); }), "forward 5");
  reset_probe();
  EXPECT_EQ(model::probed_elements_grad(3, 40).d_x, 40 * 6);
}

TEST_P(Guarantees, ExceptionInAnAdjointRuleReachesEveryRank) {
  model::reverse_pass.failing = {39};
  EXPECT_EQ(message_of<std::range_error>([] { model::probed_elements_grad(3, 40); }), "reverse 39");
  EXPECT_EQ(message_of<std::range_error>([] { model::probed_tasks_grad(1, 40); }), "reverse 39");
  reset_probe();
  EXPECT_EQ(model::probed_tasks_grad(1, 3).d_x, 2 + 6);
}

TEST_P(Guarantees, FailedPullbackRefusesToRunAgain) {
  const auto elements = model::probed_elements_vjp(3, 40);
  const auto tasks = model::probed_tasks_vjp(1, 3);
  model::reverse_pass.failing = {2};
  EXPECT_EQ(message_of<std::range_error>([&] { elements.pullback(100); }), "reverse 2");
  EXPECT_EQ(message_of<std::range_error>([&] { tasks.pullback(100); }), "reverse 2");
  reset_probe();
  EXPECT_THROW(elements.pullback(1), std::logic_error);
  EXPECT_THROW(tasks.pullback(1), std::logic_error);
  EXPECT_EQ(model::probed_elements_vjp(3, 40).pullback(1).d_x, 40 * 6);
}

TEST_P(Guarantees, ZipOfUnequalSizesThrows) {
  const Regression problem(20);
  EXPECT_THROW(model::least_squares_grad(problem.w, problem.rows(), sg::shard(wavy(19))), std::invalid_argument);
}

/// Replicated results from each kind of stage.
Reals many_results() {
  const Regression problem(157);
  const auto xs = sg::shard(wavy(157));
  const auto projected = model::project_vjp(problem.w, problem.targets(), problem.rows());
  // Few look-ups in a long vector are summed in longer blocks.
  std::vector<std::size_t> places(9000);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = i * i % 101;
  return sg::flatten(std::tuple(model::least_squares_grad(problem.w, problem.rows(), lopsided(problem.y)),
                                model::lookups_grad(wavy(1 << 16), 3, false, lopsided(places)),
                                model::layer_grad(wavy(50), xs), model::loops_grad(wavy(6), xs),
                                model::gathers_grad(wavy(19), lopsided(wavy(157))), model::polynomial_grad(xs, 0.99),
                                model::extremes_vjp(xs).pullback({1, 2, 3}), model::probed_tasks_grad(0.9, 23),
                                model::stacked_branches_grad(wavy(9), 0.8, 6), projected.value));
}

TEST_P(Guarantees, SameBitsOnEveryRank) {
  const Reals mine = many_results();
  EXPECT_EQ(mine, sg::broadcast(mine));
}

TEST(Pullback, RefusesAContextThatCutsOtherChunks) {
  const auto run = model::probed_elements_vjp(2, 60);
  const sg::Context other(0, nullptr, options_for(3));
  EXPECT_THROW(run.pullback(1), std::logic_error);
}

TEST(Reproducible, SameBitsForAnyThreads) {
  const auto with_threads = [](int threads) {
    const sg::Context context(0, nullptr, options_for(threads, true));
    return many_results();
  };
  const Reals serial = with_threads(1);
  EXPECT_EQ(with_threads(2), serial);
  EXPECT_EQ(with_threads(3), serial);
}

#if SHARDGRAD_TEST_MPI

TEST(Reproducible, SameBitsAsOnOneRank) {
  const sg::Context together(MPI_COMM_WORLD, options_for(2, true));
  const Reals on_all_ranks = many_results();
  const sg::Context alone(MPI_COMM_SELF, options_for(1, true));
  EXPECT_EQ(many_results(), on_all_ranks);
}

TEST(SubCommunicators, SolveDifferentProblemsAtOnce) {
  const int colour = sg::rank() % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &half);
  {
    const sg::Context context(half, options_for(2));
    const Regression problem(50 + 30 * colour, colour);
    for (int call = 0; call <= colour; ++call)
      EXPECT_TRUE(near(model::least_squares_grad(problem.w, problem.rows(), problem.targets()).d_w, problem.d_w));
  }
  MPI_Comm_free(&half);
}

class SeveralRanks : public testing::Test {
  void SetUp() override {
    if (sg::ranks() == 1) GTEST_SKIP() << "one rank sends nothing and cannot disagree";
  }

  sg::Context context_{0, nullptr, options_for(2)};
};

template <class F> std::size_t bytes_sent_by(F call) {
  const std::size_t before = sg::detail::traffic().bytes;
  call();
  return sg::detail::traffic().bytes - before;
}

TEST_F(SeveralRanks, CapturedGradientIsReducedOnceForAllSteps) {
  const Reals w = wavy(20'000);
  const std::size_t one_step = bytes_sent_by([&] { model::stacked_branches_grad(w, 0.8, 1); });
  const std::size_t many_steps = bytes_sent_by([&] { model::stacked_branches_grad(w, 0.8, 30); });
  EXPECT_LE(one_step, 3 * sizeof(double) * w.size());
  EXPECT_LT(many_steps, one_step + sizeof(double) * w.size() / 4);
}

TEST_F(SeveralRanks, ShardedParametersAreNeverGathered) {
  constexpr std::size_t n = 20'000;
  const auto A = rows_of(wavy(2 * n), 2);
  const auto z = sg::shard(wavy(n));
  EXPECT_LT(bytes_sent_by([&] { model::project_vjp({0, 0}, z, A).pullback({1, 1}); }), n / 10);
}

TEST_F(SeveralRanks, DestroyingARecordingSendsNothing) {
  auto run = model::probed_tasks_vjp(0.9, 10);
  EXPECT_EQ(bytes_sent_by([&] { run = {}; }), 0U);
}

#endif

} // namespace
