#include "../distributed/fixtures.h"
#include "dense.sg.h"
#include "nested.sg.h"
#include "solvers.sg.h"

#include <shardgrad/ad/pullback.h>
#if SHARDGRAD_TEST_MPI
#include <shardgrad/mpi.h>
#endif

#include <complex>
#include <numbers>
#include <stdexcept>

namespace {

class Higher : public InEachMode {};
INSTANTIATE_TEST_SUITE_P(, Higher, threaded_modes(), threaded_mode_name);

const Reals point{0.7, -1.3, 0.375}, direction{0.5, 1, -2};

void expect_close(const Reals& actual, const Reals& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  const double scale = 1 + std::sqrt(sg::dot(expected, expected));
  for (std::size_t i = 0; i < actual.size(); ++i)
    EXPECT_NEAR(actual[i], expected[i], tolerance * scale) << "number " << i;
}

/// By sixth-order differences.
template <class F> auto slope_along(const Reals& x, const Reals& along, F f) {
  constexpr double step = 1e-3;
  auto slope = sg::zeros_like(f(x));
  for (const auto& [distance, weight] : {std::pair{1, 45}, {2, -9}, {3, 1}})
    for (const int side : {-1, 1}) {
      Reals moved = x;
      sg::axpy(side * distance * step, along, moved);
      sg::axpy(side * weight / (60 * step), f(moved), slope);
    }
  return slope;
}

template <class F> Reals gradient_at(const Reals& x, F f) {
  Reals gradient;
  for (std::size_t i = 0; i < x.size(); ++i) {
    Reals unit(x.size());
    unit[i] = 1;
    gradient.push_back(slope_along(x, unit, f));
  }
  return gradient;
}

void check_reverse(auto plain, auto grad, auto vjp) {
  const Reals expected = gradient_at(point, plain);
  expect_close({grad(point).value}, {plain(point)}, 1e-12);
  expect_close(grad(point).d_p, expected, 1e-8);
  const auto recorded = vjp(point);
  for (int run = 0; run < 2; ++run) expect_close(recorded.pullback(1.0).d_p, expected, 1e-8);
}

#define AT(f, ...) [&](const Reals& x) { return f(x __VA_OPT__(, ) __VA_ARGS__); }
#define CHECK_REVERSE(f, ...) check_reverse(AT(f, __VA_ARGS__), AT(f##_grad, __VA_ARGS__), AT(f##_vjp, __VA_ARGS__))
#define CHECK_FORWARD(f, ...)                                                                                          \
  expect_close({f##_jvp(point, __VA_ARGS__ __VA_OPT__(, ) direction).d_value},                                         \
               {slope_along(point, direction, AT(f, __VA_ARGS__))}, 1e-8)
#define CHECK_ALL(f, ...)                                                                                              \
  CHECK_REVERSE(f, __VA_ARGS__);                                                                                       \
  CHECK_FORWARD(f, __VA_ARGS__);                                                                                       \
  expect_close(                                                                                                        \
      f##_hvp(point, __VA_ARGS__ __VA_OPT__(, ) direction).h_p,                                                        \
      slope_along(point, direction, [&](const Reals& x) { return f##_grad(x __VA_OPT__(, ) __VA_ARGS__).d_p; }), 1e-8)

TEST_P(Higher, GradPlainCodeGetsTheGradient) {
  const Reals at = nested::positions(0.2, point);
  expect_close(sg::grad<nested::pairs>(at, point), gradient_at(at, AT(nested::pairs, point)), 1e-9);
  expect_close(sg::grad<nested::settled>(at, point), gradient_at(at, AT(nested::settled, point)), 1e-9);
  expect_close(sg::grad<nested::summed>(at, point), gradient_at(at, AT(nested::summed, point)), 1e-9);
  expect_close(sg::grad<nested::of_slopes>(at, point), gradient_at(at, AT(nested::of_slopes, point)), 1e-8);
}

TEST_P(Higher, GradWithinBodies) { CHECK_ALL(nested::in_bodies); }
TEST_P(Higher, GradAroundDistributedOperations) { CHECK_ALL(nested::around_sums); }

TEST_P(Higher, GradWithinTasks) { CHECK_REVERSE(nested::of_copies); }

TEST_P(Higher, GradMayBeTheResult) { EXPECT_EQ(nested::slopes_vjp({1, 1}).pullback({1, 0}).d_y, (Reals{6, 3})); }

TEST_P(Higher, GradOfAGradient) {
  CHECK_REVERSE(nested::twice);
  CHECK_FORWARD(nested::twice);
}

// 1 + 3 x^3 + 32 x^2 + 3 x, of which the last is a float.
TEST_P(Higher, GradKeepsLevelsApartAndTakesAStruct) {
  EXPECT_DOUBLE_EQ(nested::by_hand(2), 159);
  EXPECT_DOUBLE_EQ(nested::by_hand_grad(2).value, 159);
  EXPECT_DOUBLE_EQ(nested::by_hand_grad(2).d_x, 167);
}

TEST_P(Higher, ImplicitOfANumberInEachBody) { CHECK_ALL(solvers::roots); }
TEST_P(Higher, ImplicitOfAShardedContainer) { CHECK_ALL(solvers::ring, 70); }
TEST_P(Higher, ImplicitWithinCheckpointedSteps) { CHECK_REVERSE(solvers::stepped); }

TEST_P(Higher, ImplicitOfAVectorThatIsFactoredOrIterated) {
  for (const std::size_t n : {1, 6, 230})
    for (const double drift : {0.0, 0.1}) {
      SCOPED_TRACE(testing::Message() << n << " unknowns, drift " << drift);
      CHECK_ALL(solvers::chain, n, drift, 150);
    }
}

TEST_P(Higher, ImplicitSavesNothingForTheSolversSteps) {
  const auto saved_by = [](const auto& call) {
    return static_cast<sg::detail::Pullback<double>&>(*call.recording).tape().bytes_used();
  };
  EXPECT_EQ(saved_by(solvers::chain_vjp(point, 230, 0, 40)), saved_by(solvers::chain_vjp(point, 230, 0, 400)));
  EXPECT_EQ(saved_by(solvers::ring_vjp(point, 40)), saved_by(solvers::ring_vjp(point, 400)));
}

// The matrix is circulant, so a Fourier series gives its inverse.
TEST_P(Higher, ImplicitSolvesASystemThatIsNearlySkew) {
  for (const std::size_t n : {9, 301}) {
    const double diagonal = 0.05, size = static_cast<double>(n);
    std::complex<double> expected = (size - 1) / 2 / diagonal;
    for (std::size_t k = 1; k < n; ++k) {
      const std::complex<double> turn = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) / size);
      expected += 1.0 / (std::conj(turn) - 1.0) / (diagonal + turn - std::conj(turn));
    }
    expect_close({solvers::skewed_grad(0, n, diagonal).d_b}, {expected.real()}, 1e-7);
  }
}

TEST_P(Higher, ImplicitDoesNotDependOnUnits) {
  for (const double unknowns : {1.0, 1e4, 1e-9, 1e14})
    for (const double equations : {1.0, 1e-4, 1e-12, 1e30}) {
      SCOPED_TRACE(testing::Message() << unknowns << " and " << equations);
      expect_close(solvers::in_units_grad(point, unknowns, equations).d_p, {7315, 7385, 7455}, 1e-7);
      expect_close({solvers::in_units_jvp(point, unknowns, equations, direction).d_value}, {-3867.5}, 1e-7);
    }
}

#if SHARDGRAD_TEST_MPI
TEST_P(Higher, ImplicitIsReproducible) {
  const auto gradient_on = [](MPI_Comm ranks) {
    const sg::Context context(ranks, options_for(1, true));
    return solvers::ring_grad(point, 70).d_p;
  };
  EXPECT_EQ(gradient_on(MPI_COMM_SELF), gradient_on(MPI_COMM_WORLD));
}
#endif

TEST_P(Higher, ImplicitThrowsForASingularSystem) {
  EXPECT_THROW(solvers::skewed_grad(0, 9, 0), std::runtime_error);
  EXPECT_THROW(solvers::skewed_grad(0, 301, 0), std::runtime_error);
  EXPECT_THROW(solvers::square_root_grad(0), std::runtime_error);
  EXPECT_DOUBLE_EQ(solvers::square_root_grad(4).d_x, 0.25);
}

Reals entries_of(const sg::Matrix& m) { return {m.data(), m.data() + m.rows() * m.cols()}; }

TEST_P(Higher, JacobianIsTheSameByRowsAndByColumns) {
  for (const int count : {0, 2, 9}) {
    const auto j = dense::lines_jacobian({2, 1, {5, 7}}, Reals{3, 4, 10}, count);
    Reals by_line, by_at;
    for (int k = 0; k < count; ++k) {
      by_line.insert(by_line.end(), {k % 2 == 0 ? 30.0 : 40.0, 0, static_cast<double>(k)});
      by_at.insert(by_at.end(), {k % 2 == 0 ? 20.0 : 0.0, k % 2 == 0 ? 0.0 : 20.0, k % 2 == 0 ? 6.0 : 8.0});
    }
    EXPECT_EQ(j.aux, count);
    EXPECT_EQ(j.value, dense::lines({2, 1, {5, 7}}, Reals{3, 4, 10}, count).value);
    EXPECT_EQ(j.J_line.cols(), 3U);
    EXPECT_EQ(entries_of(j.J_line), by_line);
    EXPECT_EQ(entries_of(j.J_at), by_at);
  }
}

TEST_P(Higher, JacobianOfAShardedResultStaysShardedForAReplicatedParameter) {
  const auto angles = sg::shard(Reals{0.5, 2});
  const auto j = dense::circles_jacobian(3, angles);
  EXPECT_TRUE(j.J_radius.layout() == angles.layout());
  expect_close(sg::flatten(j.J_radius), {std::cos(0.5), std::sin(0.5), std::cos(2), std::sin(2)}, 1e-14);
  expect_close(entries_of(j.J_angles),
               {-3 * std::sin(0.5), 0, 3 * std::cos(0.5), 0, 0, -3 * std::sin(2), 0, 3 * std::cos(2)}, 1e-14);
}

// 10 scale w0 w1^2
TEST_P(Higher, HessianCoversAllParametersInOrder) {
  const auto h = dense::powers_hessian({2, 3}, 5, 5);
  EXPECT_EQ(h.value, 900);
  EXPECT_EQ(h.d_w, (Reals{450, 600}));
  EXPECT_EQ(h.d_scale, 180);
  EXPECT_EQ(entries_of(h.hessian), (Reals{0, 300, 90, 300, 200, 120, 90, 120, 0}));
}

} // namespace
