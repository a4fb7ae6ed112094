#include "../distributed/fixtures.h"
#include "dense.sg.h"
#include "directions.sg.h"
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

/// Row after row.
template <class F> Reals jacobian_at(const Reals& x, F f) {
  Reals entries(f(x).size() * x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    Reals unit(x.size());
    unit[j] = 1;
    const Reals column = slope_along(x, unit, f);
    for (std::size_t i = 0; i < column.size(); ++i) entries[i * x.size() + j] = column[i];
  }
  return entries;
}

TEST_P(Higher, JacobianCarriesColumnsOrRowsTogether) {
  for (const auto& [inputs, outputs] : {std::pair{2, 3}, {7, 1}, {35, 36}, {37, 3}, {37, 34}}) {
    const Reals p = wavy(inputs);
    const auto j = directions::course_jacobian(p, outputs);
    expect_close(j.value, directions::course(p, outputs), 1e-13);
    expect_close(entries_of(j.J_p), jacobian_at(p, AT(directions::course, outputs)), 1e-7);
  }
  EXPECT_THROW(directions::course_jacobian({1, HUGE_VAL}, 2), std::domain_error);
}

TEST_P(Higher, JacobianFollowsPointersInParametersAndResults) {
  const auto j = directions::squared_jacobian({2, 9, {{3, 5}}, {7, 11}});
  EXPECT_EQ(sg::flatten(j.value), (Reals{22, 3, 30, 7, 11}));
  EXPECT_EQ(entries_of(j.J_layer),
            (Reals{11, 0, 0, 0, 2, 0, 1, 0, 0, 0, 15, 10, 6, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1}));
}

TEST_P(Higher, EachElementGetsItsGradientFromOnePass) {
  for (const std::size_t n : {3, 34}) {
    const Reals p = wavy(n);
    const auto X = rows_of(wavy(150 * n, 2), n);
    const auto j = directions::scores_jacobian(p, X);
    expect_close(sg::flatten(j.J_p),
                 jacobian_at(p, [&](const Reals& x) { return sg::flatten(directions::scores(x, X)); }), 1e-7);
  }
  // Other ranks have no element, and must take the same way.
  const Reals start = wavy(9);
  const auto one_row = rows_of(wavy(9, 2), 9);
  expect_close(sg::flatten(directions::rescaled_jacobian(start, one_row).J_p),
               jacobian_at(start, [&](const Reals& x) { return sg::flatten(directions::rescaled(x, one_row)); }), 1e-7);

  constexpr std::size_t n = 5, columns = 18;
  const Reals w = wavy(16);
  Reals expected(n * 2 * columns);
  for (std::size_t i = 0; i < n; ++i) {
    double* const first = &expected[2 * i * columns + 2];
    first[i] = w[i + 1], first[i + 1] = w[i];
    first[columns - 1] = w[i] * w[i + 1], first[columns + i] = 3 * w[i + 1], first[columns + i + 1] = 3 * w[i];
  }
  expect_close(sg::flatten(directions::pairs_jacobian({{7}, 3, w}, n).J_model), expected, 1e-7);
}

TEST_P(Higher, ArraysOfDataHaveColumnsOfZeros) {
  const directions::Model model{{7}, 0, {2, 3}};
  EXPECT_EQ(entries_of(directions::product_jacobian(model).J_model), (Reals{0, 0, 21, 14}));
  EXPECT_EQ(entries_of(directions::product_hessian(model).hessian),
            (Reals{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 7, 0}));
}

TEST_P(Higher, HessianCarriesItsDirectionsTogether) {
  const auto check = [](const Reals& p, const auto& h, auto gradient) {
    expect_close(h.d_p, gradient(p).d_p, 1e-12);
    expect_close(entries_of(h.hessian), jacobian_at(p, [&](const Reals& x) { return gradient(x).d_p; }), 1e-7);
  };
  for (const std::size_t n : {3, 34}) {
    const Reals p = wavy(n);
    const auto X = rows_of(wavy(300 * n, 2), n);
    check(p, directions::fit_hessian(p, X), AT(directions::fit_grad, X));
    check(p, directions::ending_hessian(p), AT(directions::ending_grad));
  }
}

// The steps approach 1 / ((1 + p0) (1 + p1)).
TEST_P(Higher, HessianOfALongLoopTakesOneDirectionAtATime) {
  for (const int steps : {2'000, 300'000})
    expect_close(entries_of(directions::decay_hessian({1, 3}, steps).hessian), {1. / 16, 1. / 64, 1. / 64, 1. / 64},
                 1. / steps);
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
