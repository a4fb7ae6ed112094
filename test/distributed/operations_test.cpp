// The gradient of each operation, against closed forms and serial loops.
#include "dual.h"
#include "fixtures.h"
#include "operations.sg.h"

#include <limits>

namespace {

class Operations : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Operations, threaded_modes(), threaded_mode_name);

constexpr double infinity = std::numeric_limits<double>::infinity();

Reals one_hot(std::size_t size, std::size_t index) {
  Reals values(size);
  values[index] = 1;
  return values;
}

TEST_P(Operations, SumOverAnyNumberOfElements) {
  model::least_squares_gradient reused;
  for (const std::size_t n : {131, 0, 1, 2, 64}) {
    const Regression problem(n);
    model::least_squares_grad_into(reused, problem.w, problem.rows(), problem.targets());
    EXPECT_TRUE(near(reused.value, problem.value)) << n;
    EXPECT_TRUE(near(reused.d_w, problem.d_w)) << n;
  }
}

TEST_P(Operations, DataOnAnEqualLayoutWithEmptyRanks) {
  const auto even = sg::shard(Reals{5});
  const auto xs = sg::from_local(Reals(even.local().begin(), even.local().end()));
  EXPECT_EQ(sg::gather(model::resharded_data_grad(xs, false).d_xs), Reals{1});
  EXPECT_EQ(sg::gather(model::resharded_data_grad(xs, true).d_xs), Reals{10});
}

TEST_P(Operations, LowestIndexWinsAmongTiedExtremes) {
  Reals xs = wavy(90);
  xs[41] = xs[42] = xs[89] = 3;
  xs[7] = xs[50] = xs[88] = -3;
  for (const auto& sharded : {sg::shard(xs), lopsided(xs)}) {
    const auto run = model::extremes_vjp(sharded);
    EXPECT_EQ(run.value[0], 3);
    EXPECT_EQ(run.value[1], -3);
    EXPECT_EQ(sg::gather(run.pullback({1, 0, 0}).d_xs), one_hot(90, 41));
    EXPECT_EQ(sg::gather(run.pullback({0, 1, 0}).d_xs), one_hot(90, 7));
  }
}

TEST_P(Operations, LogSumExpGivesTheSoftmaxWithoutOverflow) {
  Reals xs = wavy(70), softmax(70);
  xs[3] = xs[60] = 2;
  xs[0] = xs[35] = -infinity;
  double total = 0;
  for (const double x : xs) total += std::exp(x);
  for (std::size_t i = 0; i < xs.size(); ++i) softmax[i] = std::exp(xs[i]) / total;
  for (double& x : xs) x += 800;

  const auto run = model::extremes_vjp(sg::shard(xs));
  EXPECT_TRUE(near(run.value[2], 800 + std::log(total)));
  EXPECT_TRUE(near(sg::gather(run.pullback({0, 0, 1}).d_xs), softmax));
}

TEST_P(Operations, ExtremesOfNaNAreNaNAndAddNothingIfUnused) {
  for (const std::size_t position : {0, 33, 59}) {
    Reals xs = wavy(60);
    xs[position] = std::nan("");
    const auto run = model::extremes_vjp(sg::shard(xs));
    for (const double value : run.value) EXPECT_TRUE(std::isnan(value)) << position;
    EXPECT_EQ(sg::gather(run.pullback({0, 0, 0}).d_xs), Reals(60)) << position;
  }
}

TEST_P(Operations, ExtremesOfNothing) {
  const auto run = model::extremes_vjp(sg::shard(Reals()));
  EXPECT_EQ(run.value, (std::array{-infinity, infinity, -infinity}));
  EXPECT_EQ(run.pullback({1, 1, 1}).d_xs.size(), 0U);
}

TEST_P(Operations, StructsAreSummedMemberByMember) {
  const Reals xs = wavy(53);
  Reals sums(3), d_xs;
  for (const double x : xs) {
    for (int k = 0; k < 3; ++k) sums[k] += std::pow(x, k + 1);
    d_xs.push_back(2 * 1.5 + 3 * 2 * x + 5 * 3 * x * x);
  }
  const auto run = model::moments_vjp(1.5, sg::shard(xs));
  EXPECT_TRUE(near(run.value.scaled, 1.5 * sums[0]));
  EXPECT_TRUE(near(run.value.powers, {sums[1], sums[2]}));
  EXPECT_EQ(run.value.count, 53);
  const auto d = run.pullback({2, {3, 5}, 0});
  EXPECT_TRUE(near(d.d_scale, 2 * sums[0]));
  EXPECT_TRUE(near(sg::gather(d.d_xs), d_xs));
}

TEST_P(Operations, ReductionKeepsItsOrderAndNeverDivides) {
  const Reals coefficients = wavy(57);
  for (const double x : {0.97, 0.0}) {
    double value = 0, d_x = 0;
    Reals powers;
    for (std::size_t i = 0; i < coefficients.size(); ++i) {
      powers.push_back(std::pow(x, i));
      value += coefficients[i] * powers[i];
      if (i > 0) d_x += coefficients[i] * static_cast<double>(i) * powers[i - 1];
    }
    const auto g = model::polynomial_grad(lopsided(coefficients), x);
    EXPECT_TRUE(near(g.value, value));
    EXPECT_TRUE(near(g.d_x, d_x));
    EXPECT_TRUE(near(sg::gather(g.d_coefficients), powers));
  }
}

TEST_P(Operations, RaggedElementsAndNestedCaptures) {
  std::vector<Reals> table, d_table, series, d_series;
  for (std::size_t length = 0; length < 6; ++length) {
    table.push_back(wavy(length, 1.0 + length));
    d_table.emplace_back(length);
  }
  for (std::size_t i = 0; i < 75; ++i) {
    const std::size_t length = i * i % 7;
    const Reals& values = series.emplace_back(wavy(length, i));
    d_series.emplace_back();
    for (std::size_t j = 0; j < length; ++j) {
      d_table[length][j] += values[j] * values[j];
      d_series[i].push_back(2 * table[length][j] * values[j]);
    }
  }
  const auto g = model::ragged_grad(table, sg::shard(series));
  const std::vector<Reals> gathered = sg::gather(g.d_series);
  ASSERT_EQ(g.d_table.size(), table.size());
  ASSERT_EQ(gathered.size(), series.size());
  for (std::size_t k = 0; k < table.size(); ++k) EXPECT_TRUE(near(g.d_table[k], d_table[k])) << k;
  for (std::size_t i = 0; i < series.size(); ++i) EXPECT_TRUE(near(gathered[i], d_series[i])) << i;
}

TEST_P(Operations, ShardedParametersKeepTheirUnequalLayouts) {
  constexpr std::size_t n = 67, cols = 9;
  const Reals X = wavy(n * cols), w = wavy(cols, 1), gains = wavy(n, 2), seed = wavy(n, 3);
  Reals value(n), d_X(n * cols), d_w(cols), d_gains(n);
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < cols; ++j) {
      value[i] += gains[i] * w[j] * X[i * cols + j];
      d_X[i * cols + j] = seed[i] * gains[i] * w[j];
      d_w[j] += seed[i] * gains[i] * X[i * cols + j];
      d_gains[i] += seed[i] * w[j] * X[i * cols + j];
    }
  const auto rows = rows_of(X, cols);
  const auto uneven = lopsided(gains);
  const auto run = model::scores_vjp(rows, w, uneven);
  EXPECT_TRUE(near(sg::gather(run.value), value));
  for (const auto& d_value : {sg::shard(seed, run.value.layout()), lopsided(seed)}) {
    const auto d = run.pullback(d_value);
    EXPECT_EQ(d.d_X.layout(), rows.layout());
    EXPECT_EQ(d.d_X.cols(), cols);
    EXPECT_EQ(d.d_gains.layout(), uneven.layout());
    EXPECT_TRUE(near(sg::gather(d.d_X), d_X));
    EXPECT_TRUE(near(d.d_w, d_w));
    EXPECT_TRUE(near(sg::gather(d.d_gains), d_gains));
  }
}

TEST_P(Operations, RowsAsAResult) {
  const Reals A = wavy(12), B = wavy(30, 1), seed = wavy(30, 2);
  const auto run = model::either_vjp(rows_of(A, 4), rows_of(B, 3), false);
  EXPECT_EQ(sg::gather(run.value), B);
  const auto d = run.pullback(rows_of(seed, 3));
  EXPECT_EQ(sg::gather(d.d_A), Reals(12));
  EXPECT_EQ(sg::gather(d.d_B), seed);
}

TEST_P(Operations, AccumulateCountsItsStartOnce) {
  for (const std::size_t n : {0, 1, 83}) {
    const Reals A = wavy(n * 4), z = wavy(n, 1), start{1, 2, 3, 4}, seed{2, -1, 0, 5};
    Reals value = start, d_z(n);
    for (std::size_t i = 0; i < n; ++i)
      for (std::size_t j = 0; j < 4; ++j) {
        value[j] += A[i * 4 + j] * z[i];
        d_z[i] += A[i * 4 + j] * seed[j];
      }
    const auto run = model::project_vjp(start, sg::shard(z), rows_of(A, 4));
    const auto d = run.pullback(seed);
    EXPECT_TRUE(near(run.value, value)) << n;
    EXPECT_TRUE(near(d.d_start, seed)) << n;
    EXPECT_TRUE(near(sg::gather(d.d_z), d_z)) << n;
  }
}

TEST_P(Operations, StagesInLoopsAndBranches) {
  Reals start = wavy(13);
  for (double& x : start) x += 1.5;
  for (const int steps : {0, 1, 4}) {
    const Expected expected = by_duals(start, [&](std::vector<Dual> state) {
      for (int step = 0; step < steps; ++step) {
        Dual total = state[0];
        for (std::size_t i = 1; i < state.size(); ++i) {
          if (step % 2 == 0) state[i] = state[i] + state[i - 1];
          total = total + state[i];
        }
        for (Dual& x : state) x = sin(x / total);
      }
      Dual product = 1;
      for (const Dual x : state) product = product * (1 + x);
      return product + -1;
    });
    const auto g = model::relax_grad(start, steps);
    EXPECT_TRUE(near(g.value, expected.value)) << steps;
    EXPECT_TRUE(near(g.d_start, expected.gradient)) << steps;
  }
}

TEST_P(Operations, TasksWithNestedOperations) {
  for (const std::size_t n : {0, 1, 17}) {
    double value = 0, d_x = 0;
    for (std::size_t i = 0; i < n; ++i) {
      value += (i + 1.0) * std::pow(0.9, i);
      d_x += (i + 1.0) * i * std::pow(0.9, i - 1.0);
    }
    const auto g = model::probed_tasks_grad(0.9, n);
    EXPECT_TRUE(near(g.value, value)) << n;
    EXPECT_TRUE(near(g.d_x, d_x)) << n;
  }
}

TEST_P(Operations, StackedBranches) {
  const Reals w = wavy(9);
  Reals point = w;
  point.push_back(0.8);
  const Expected expected = by_duals(point, [](const std::vector<Dual>& p) {
    Dual state = p[9];
    for (int step = 0; step < 6; ++step) state = sin(p[step] * state) + p[8] * state * p[step + 1];
    return state;
  });
  auto g = model::stacked_branches_grad(w, 0.8, 6);
  g.d_w.push_back(g.d_state);
  EXPECT_TRUE(near(g.value, expected.value));
  EXPECT_TRUE(near(g.d_w, expected.gradient));
}

TEST_P(Operations, DataOperationsInsideDifferentiatedCode) {
  const Reals ys = wavy(50);
  double slope = 2 * 5 + sg::ranks() * (sg::ranks() + 1) / 2.0;
  for (std::size_t i = 0; i < ys.size(); ++i) slope += static_cast<double>(i) * ys[i];
  const auto g = model::makes_its_data_grad(3, sg::shard(ys));
  EXPECT_TRUE(near(g.value, 3 * slope));
  EXPECT_TRUE(near(g.d_a, slope));
}

TEST_P(Operations, ElementsThatViewALocalVector) {
  const auto g = model::through_views_grad(2, sg::shard(Reals{1, -1, 2}));
  EXPECT_EQ(g.d_scale, 3 * 3333 - 8);
  EXPECT_EQ(sg::gather(g.d_xs), (Reals{6666, 16, 6666}));
}

TEST_P(Operations, GeneratedFunctionInsideABody) {
  const auto slopes = [](std::size_t i) {
    const Regression problem(5 * i, i);
    return model::least_squares_grad(problem.w, problem.rows(), problem.targets()).d_w;
  };
  for (const std::vector<Reals>& each : {sg::gather(sg::map(sg::range(7), slopes)), sg::pmap(7, slopes)})
    for (std::size_t i = 0; i < 7; ++i) EXPECT_TRUE(near(each.at(i), Regression(5 * i, i).d_w)) << i;
}

} // namespace
