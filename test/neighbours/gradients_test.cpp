#include "../distributed/fixtures.h"
#include "kernels.sg.h"
#include "models.sg.h"
#include "serial.h"

#if SHARDGRAD_TEST_MPI
#include <shardgrad/mpi.h>
#endif

namespace {

const Reals point{0.7, -1.3, 0.375}, direction{0.5, 1, -2};

/// Fewer elements than ranks, shifts that fit in the margins, shifts that do not, and shifts beyond the size.
constexpr std::pair<std::size_t, int> sizes_and_shifts[] = {{1, 1},     {2, -3},   {7, 0},    {41, 2},
                                                            {41, -100}, {700, -3}, {700, 301}};

void expect_close(const Reals& actual, const Reals& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  const double scale = 1 + std::sqrt(sg::dot(expected, expected));
  for (std::size_t i = 0; i < actual.size(); ++i)
    EXPECT_NEAR(actual[i], expected[i], tolerance * scale) << "number " << i;
}

/// `plain`, `grad`, `vjp` and `twin` take the point.
void check_first_order(auto plain, auto grad, auto vjp, auto twin, double tolerance = 1e-11) {
  const Expected expected = by_duals(point, twin);
  const auto g = grad(point);
  auto recorded = vjp(point);
  expect_close({plain(point), g.value, recorded.value}, Reals(3, expected.value), tolerance);
  expect_close(g.d_x, expected.gradient, tolerance);
  for (int run = 0; run < 2; ++run) expect_close(recorded.pullback(1.0).d_x, expected.gradient, tolerance);
}

void check_second_order(auto jvp, auto hvp, auto twin) {
  constexpr double step = 1e-6;
  const auto gradient_at = [&](double distance) {
    Reals moved = point;
    sg::axpy(distance, direction, moved);
    return by_duals(moved, twin).gradient;
  };
  expect_close({jvp(point).d_value}, {sg::dot(gradient_at(0), direction)}, 1e-10);
  Reals product(point.size());
  for (const double side : {step, -step}) sg::axpy(0.5 / side, gradient_at(side), product);
  expect_close(hvp(point).h_x, product, 1e-6);
}

#define AT_POINT(f, ...) [&](const auto& x) { return f(x, __VA_ARGS__); }
#define FIRST_ORDER(f, ...)                                                                                            \
  AT_POINT(model::f, __VA_ARGS__), AT_POINT(model::f##_grad, __VA_ARGS__), AT_POINT(model::f##_vjp, __VA_ARGS__)
#define CHECK_FIRST_ORDER(f, ...) check_first_order(FIRST_ORDER(f, __VA_ARGS__), AT_POINT(serial::f, __VA_ARGS__))
#define CHECK_BOTH_ORDERS(f, ...)                                                                                      \
  CHECK_FIRST_ORDER(f, __VA_ARGS__);                                                                                   \
  check_second_order(AT_POINT(model::f##_jvp, __VA_ARGS__, direction),                                                 \
                     AT_POINT(model::f##_hvp, __VA_ARGS__, direction), AT_POINT(serial::f, __VA_ARGS__))

void for_each_case(sg::detail::FunctionRef<void(std::size_t, int)> check) {
  for (const auto& [n, k] : sizes_and_shifts) {
    SCOPED_TRACE(testing::Message() << n << " elements, shifted by " << k);
    check(n, k);
  }
}

class Gradients : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(Modes, Gradients, all_modes(), mode_name);

TEST_P(Gradients, OfAStencilOnARing) {
  for_each_case([](std::size_t n, int k) { CHECK_BOTH_ORDERS(ring, n, k); });
}

TEST_P(Gradients, OfAStencilOverRowsInTilesAndAlongThem) {
  for_each_case([](std::size_t n, int k) { CHECK_FIRST_ORDER(plate, n, k, 3); });
  CHECK_FIRST_ORDER(plate, 60, 1, 40);
}

TEST_P(Gradients, OfMessagesOnAGraph) {
  for (const std::size_t n : {1, 2, 41, 6000}) {
    CHECK_BOTH_ORDERS(graph, n);
  }
}

TEST_P(Gradients, OfMessagesWithAnyNumberOfFeatures) {
  for (const std::size_t cols : {0, 1, 2, 8, 9, 16, 23, 40}) {
    CHECK_BOTH_ORDERS(features, 41, cols);
  }
  CHECK_BOTH_ORDERS(features, 1, 3);
}

TEST_P(Gradients, OfSumsWhoseStageStartsAgain) { CHECK_BOTH_ORDERS(restarted, 700); }

TEST_P(Gradients, OfSumsOfArraysThatAreIndexedAtRunTime) { CHECK_BOTH_ORDERS(one_of_three, 41); }

TEST_P(Gradients, OfSumsWithNoTerms) {
  for (const std::size_t n : {0, 4}) {
    CHECK_BOTH_ORDERS(of_nothing, n);
  }
}

TEST_P(Gradients, OfStructsAndFloats) {
  for_each_case([](std::size_t n, int k) {
    check_first_order(FIRST_ORDER(particles, n, k), AT_POINT(serial::particles, n, k), 1e-6);
  });
}

TEST_P(Gradients, OfACheckpointedStateOfVectors) {
  for_each_case([](std::size_t n, int k) { CHECK_BOTH_ORDERS(ragged, n, k); });
}

TEST_P(Gradients, OfAScanThatDoesNotCommute) {
  for (const std::size_t n : {0, 1, 2, 41, 700}) {
    CHECK_BOTH_ORDERS(recurrence, n);
  }
}

TEST_P(Gradients, OfOperationsInsideBodies) {
  for_each_case([](std::size_t n, int k) {
    check_first_order(FIRST_ORDER(in_tasks, n, k),
                      [&](const auto& x) { return serial::chain(x, n, k) + serial::chain(x, n + 1, k); });
  });
}

TEST_P(Gradients, OfKernelsAndStagesThatSave) {
  for_each_case(
      [](std::size_t n, int k) { check_first_order(FIRST_ORDER(saving, n, k), AT_POINT(serial::chain, n, k)); });
}

TEST_P(Gradients, OfARolledResultOnAnyLayout) {
  constexpr std::size_t n = 300;
  const Reals values = wavy(n), seeds = wavy(n, 2);
  for (const auto& start : {sg::shard(values), lopsided(values)}) {
    auto recorded = model::smoothed_vjp(start, 1);
    const auto averaged = [&](const Reals& u, std::size_t far) {
      return serial::tabulate(n, [&](std::size_t i) { return 0.5 * (u[i] + u[(i + far) % n]); });
    };
    EXPECT_TRUE(near(sg::gather(recorded.value), averaged(values, n - 2)));
    for (int run = 0; run < 2; ++run)
      EXPECT_TRUE(near(sg::gather(recorded.pullback(sg::shard(seeds)).d_start), averaged(seeds, 2)));
  }
}

#if SHARDGRAD_TEST_MPI
TEST(ReproducibleGradients, HaveTheBitsOfOneRankAndOneThread) {
  const auto all = [] {
    Reals numbers;
    const auto append = [&](const auto& g) {
      numbers.push_back(g.value);
      numbers.insert(numbers.end(), g.d_x.begin(), g.d_x.end());
    };
    constexpr std::size_t n = 700;
    append(model::ring_grad(point, n, 1)), append(model::plate_grad(point, n, 1, 9));
    append(model::graph_grad(point, n)), append(model::particles_grad(point, n, 1));
    append(model::features_grad(point, n, 9)), append(model::restarted_grad(point, n));
    append(model::ragged_grad(point, n, 1)), append(model::recurrence_grad(point, n));
    for (const double slope : sg::gather(model::swayed_grad(sg::shard(wavy(400))).d_start)) numbers.push_back(slope);
    return numbers;
  };
  const auto in_context = [&](MPI_Comm ranks, int threads) {
    const sg::Context context(ranks, options_for(threads, true));
    return all();
  };
  const Reals alone = in_context(MPI_COMM_SELF, 1);
  EXPECT_EQ(in_context(MPI_COMM_WORLD, 3), alone);
}
#endif

} // namespace
