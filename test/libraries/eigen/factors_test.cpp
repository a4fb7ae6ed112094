#include "../../language/case_tests.h"
#include "factors.sg.h"

namespace {

DEFINE_TEST(Factors, updated_cholesky)
DEFINE_TEST(Factors, pivoted_cholesky)
DEFINE_TEST(Factors, lu)
DEFINE_TEST(Factors, qr)
DEFINE_TEST(Factors, qr_of_a_triangle)
DEFINE_TEST(Factors, factors_in_a_body)
DEFINE_TEST(Factors, implicit_steps)
DEFINE_SECOND_ORDER_TEST(Factors, cholesky)

using Eigen::MatrixXd;

// Entry by entry, since each of Eigen's expressions costs time to compile.
MatrixXd matrix_of(Eigen::Index rows, Eigen::Index columns, auto entry) {
  MatrixXd a(rows, columns);
  for (int j = 0; j < columns; ++j)
    for (int i = 0; i < rows; ++i) a(i, j) = entry(i, j);
  return a;
}
MatrixXd square(std::vector<double> entries) {
  const auto n = std::lround(std::sqrt(entries.size()));
  return matrix_of(n, n, [&](auto i, auto j) { return entries[static_cast<std::size_t>(i * n + j)]; });
}
MatrixXd scaled_identity(double scale, int n = 3) {
  return matrix_of(n, n, [&](auto i, auto j) { return i == j ? scale : 0; });
}
MatrixXd wavy(const MatrixXd& shape, double phase) {
  return matrix_of(shape.rows(), shape.cols(), [&](double i, double j) { return std::sin(phase + i * i + 5 * j); });
}
MatrixXd of_full_rank(int rows, int columns) {
  return matrix_of(rows, columns,
                   [](double i, double j) { return std::sin(1 + i * i + 5 * j) / 2 + (i == j ? 2 + i : 0); });
}
bool is_finite(const MatrixXd& a) { return std::isfinite(sg::dot(a, a)); }

TEST(Factors, TheSlopesOfADeterminantAreItsCofactors) {
  const auto slopes = [](double row) {
    return sg::flatten(near_failure_grad(square({1, 2, 4, row, row, row, 2, 0, 1}), Read::determinant).d_a);
  };
  expect_close(slopes(1), {1, -2, -2, 1, -7, 3, -2, 4, -1}, 1e-12);
  expect_close(slopes(0), {0, -2, 0, 0, -7, 0, 0, 4, 0}, 1e-12);
}

TEST(Factors, WhatAFailureLeavesHasNoFiniteSlope) {
  EXPECT_FALSE(is_finite(near_failure_grad(square({0, 1, 0, 1}), Read::determinant).d_a));
  EXPECT_FALSE(is_finite(near_failure_grad(square({1, 2, 2, 1}), Read::failed_cholesky).d_a));
  EXPECT_FALSE(is_finite(near_failure_grad(square({0, 1, 1, 0}), Read::failed_pivoted_cholesky).d_a));
  EXPECT_EQ(sg::flatten(near_failure_grad(square({1, 2, 2, 1}), Read::only_whether_it_failed).d_a),
            (Vector{0, 1, 0, 0}));
  for (const double corner : {0.0, 4.0})
    EXPECT_EQ(sg::flatten(near_failure_grad(square({-corner, 2, 2, 1}), Read::after_solving).d_a),
              (Vector{0, 1, 0, 0}));
}

// Against central differences along one direction, with a step that suits the function.
void expect_slopes(const MatrixXd& a, const MatrixXd& w, Of f, Form form, double scale, bool has_curvature) {
  SCOPED_TRACE(testing::Message() << "function " << int(f) << ", form " << int(form) << ", at " << a(0, 0));
  // One set of equal values' vectors jumps in any other direction.
  const bool jumps = form == Form::one_set_of_vectors && !has_curvature;
  const MatrixXd direction = jumps ? scaled_identity(1) : wavy(a, 2);
  const double h = 1e-4 * scale;
  const auto moved = [&](double by) {
    return matrix_of(a.rows(), a.cols(), [&](auto i, auto j) { return a(i, j) + by * direction(i, j); });
  };
  const double slope = (spectral(moved(h), w, f, form) - spectral(moved(-h), w, f, form)) / (2 * h);
  const auto gradient = spectral_grad(a, w, f, form);
  EXPECT_NEAR(gradient.value, spectral(a, w, f, form), 1e-7);
  EXPECT_NEAR(sg::dot(gradient.d_a, direction), slope, 1e-6 * std::abs(slope));
  EXPECT_NEAR(spectral_jvp(a, w, f, form, direction).d_value, slope, 1e-6 * std::abs(slope));
  if (jumps) return;
  const MatrixXd other = wavy(a, 3);
  const auto along = [&](double by) { return sg::dot(spectral_grad(moved(by), w, f, form).d_a, other); };
  const double curvature = (along(h) - along(-h)) / (2 * h);
  const double product = sg::dot(spectral_hvp(a, w, f, form, direction).h_a, other);
  if (has_curvature || !std::isnan(product)) {
    EXPECT_NEAR(product, curvature, 1e-3 * std::abs(curvature));
  }
}

TEST(Factors, FunctionsOfAMatrix) {
  const MatrixXd w = wavy(scaled_identity(1), 1), wide = wavy(MatrixXd(3, 5), 1);
  for (const Form form : {Form::values_only, Form::eigenvectors, Form::singular_values_only, Form::singular_vectors}) {
    expect_slopes(of_full_rank(3, 3), w, Of::sin, form, 1, true);
    for (const double scale : {2.0, 1e-7}) expect_slopes(scaled_identity(scale), w, Of::sqrt, form, scale, true);
  }
  expect_slopes(of_full_rank(3, 5), wide, Of::sin, Form::singular_vectors, 1, true);
  expect_slopes(of_full_rank(6, 4), w, Of::sin, Form::full_left_vectors, 0.1, true);
  expect_slopes(of_full_rank(3, 3), w, Of::sin, Form::one_set_of_vectors, 1, true);
  expect_slopes(scaled_identity(1e-7), w, Of::sign, Form::singular_vectors, 1e-7, true);
}

// Its values sink to the jitter, so they are at every distance from each other.
TEST(Factors, AKernelMatrix) {
  const MatrixXd kernel =
      matrix_of(80, 80, [](double i, double j) { return std::exp(-(i - j) * (i - j) / 624.1) + (i == j ? 0.01 : 0); });
  const MatrixXd w = wavy(kernel, 1), direction = wavy(kernel, 2);
  const double slope = spectral_jvp(kernel, w, Of::sqrt, Form::eigenvectors, direction).d_value;
  EXPECT_NEAR(sg::dot(spectral_grad(kernel, w, Of::sqrt, Form::eigenvectors).d_a, direction), slope,
              1e-5 * std::abs(slope));
}

TEST(Factors, EqualValuesThatAreSmallForTheFunction) {
  const MatrixXd w = wavy(scaled_identity(1), 1);
  for (const double scale : {1e-3, 1e-6, 1e-9, 0.0}) {
    expect_slopes(scaled_identity(scale), w, Of::exp, Form::eigenvectors, 1, false);
    expect_slopes(scaled_identity(scale, 2), square({0, 1, 0, 0}), Of::exp, Form::eigenvectors, 1, false);
  }
  const MatrixXd two_components = square({1, -1, 0, 0, -1, 1, 0, 0, 0, 0, 0.3, -0.3, 0, 0, -0.3, 0.3});
  expect_slopes(two_components, wavy(two_components, 1), Of::exp, Form::eigenvectors, 1, false);
  for (const double t : {0.0, 0.5}) EXPECT_NEAR(corners_of_exponentials_grad(t).d_t, 5 * std::cosh(t), 1e-6);
}

TEST(Factors, AFunctionThatVanishesAtEqualZeros) {
  const MatrixXd w = wavy(scaled_identity(1), 1), direction = wavy(w, 2);
  for (const double offset : {0.0, 0.5})
    for (const MatrixXd& a : {scaled_identity(0), square({0, 0, 0, 0, -2, 0, 0, 0, 0})}) {
      const auto along = [&](double by) {
        return matrix_tanh(matrix_of(3, 3, [&](auto i, auto j) { return a(i, j) + by * direction(i, j); }), w, offset);
      };
      EXPECT_NEAR(sg::dot(matrix_tanh_grad(a, w, offset).d_a, direction), (along(1e-4) - along(-1e-4)) / 2e-4, 1e-6);
    }
}

TEST(Factors, AThresholdSeesTheZerosOfAnOblongMatrix) {
  const MatrixXd a = matrix_of(3, 2, [](auto i, auto j) { return i + j == 0 ? 2 : 0; }), w = wavy(a, 1);
  for (const Of f : {Of::inverse_or_zero, Of::inverse_if_true, Of::inverse_if_finite})
    EXPECT_DOUBLE_EQ(spectral_grad(a, w, f, Form::singular_vectors).value, w(0, 0) / 2);
}

TEST(Factors, SecondOrderAtTinyValuesIsRightOrNan) {
  const auto expect_right_or_nan = [](double got, double want) {
    EXPECT_TRUE(std::isnan(got) || std::abs(got - want) < 1e-3) << got << " for " << want;
  };
  for (const double second : {0.0, 1e-17, 1e-12}) {
    const MatrixXd a = matrix_of(3, 4, [&](auto i, auto j) { return i != j || i == 2 ? 0 : i == 0 ? 2 : second; });
    const MatrixXd w = wavy(scaled_identity(1), 1), t = wavy(a, 2), tall = a.transpose(), tall_t = t.transpose();
    const MatrixXd want = matrix_of(3, 4, [&](auto i, auto j) {
      return (w(i, 0) + w(0, i)) * t(0, j) + (w(i, 1) + w(1, i)) * t(1, j) + (w(i, 2) + w(2, i)) * t(2, j);
    });
    expect_right_or_nan(sg::dot(spectral_hvp(a, w, Of::square, Form::left_vectors, t).h_a, t), sg::dot(want, t));
    expect_right_or_nan(sg::dot(spectral_hvp(tall, w, Of::square, Form::singular_values_only, tall_t).h_a, tall_t),
                        2 * sg::dot(t, t));
  }
  const MatrixXd w = wavy(scaled_identity(1), 1);
  expect_right_or_nan(spectral_hvp(scaled_identity(1e-20), w, Of::exp, Form::eigenvectors, w).d_a(1, 0),
                      w(1, 0) + w(0, 1));
}

TEST(Factors, EqualValuesLeaveThresholdsAndTheLibrarysVectors) {
  const MatrixXd w = wavy(scaled_identity(1), 1);
  const auto gradient = spectral_grad(square({2, 0, 0, 0, 0, 0, 0, 0, 0}), w, Of::inverse_or_zero, Form::eigenvectors);
  EXPECT_DOUBLE_EQ(gradient.value, w(0, 0) / 2);
  EXPECT_NEAR(gradient.d_a(0, 0), -w(0, 0) / 4, 1e-12);
  expect_slopes(scaled_identity(1e-4), w, Of::sqrt, Form::one_set_of_vectors, 1e-4, false);
}

TEST(Factors, AnInnerGradientCanBePulledBackAgain) {
  const auto recorded = slope_of_reciprocal_vjp(2);
  for (int run = 0; run < 3; ++run) EXPECT_NEAR(recorded.pullback(1).d_x, 0.25, 1e-14);
}

TEST(Factors, WhatRoundingSwampsIsNaN) {
  const MatrixXd w = wavy(scaled_identity(1), 1);
  const auto is_loud = [&](const MatrixXd& a, Of f, Form form) { return !is_finite(spectral_grad(a, w, f, form).d_a); };
  for (const double scale : {1e-6, 1e-9, 0.0}) {
    EXPECT_TRUE(is_loud(scaled_identity(scale), Of::exp, Form::plus_sine));
    EXPECT_TRUE(is_loud(scaled_identity(scale), Of::exp_less_one, Form::eigenvectors));
    EXPECT_FALSE(is_finite(spectral_hvp(scaled_identity(scale), w, Of::exp_less_one, Form::eigenvectors, w).h_a));
  }
  EXPECT_TRUE(is_loud(square({1e-13, 0, 0, 0, 2e-13, 0, 0, 0, 3e-13}), Of::exp, Form::eigenvectors));
}

TEST(Factors, SecondDerivativesThatRoundingSwampsAreNaN) {
  const MatrixXd w = wavy(scaled_identity(1), 1), one_entry = square({1, 0, 0, 0, 0, 0, 0, 0, 0});
  EXPECT_FALSE(is_finite(spectral_hvp(scaled_identity(1e-4), w, Of::exp, Form::eigenvectors, one_entry).h_a));
  EXPECT_FALSE(is_finite(spectral_hvp(scaled_identity(0), w, Of::sin, Form::eigenvectors, w).d_a));
  const MatrixXd collinear = matrix_of(4, 3, [](double i, double j) { return 1 + 3 * i + j; }), v = wavy(collinear, 1);
  EXPECT_FALSE(is_finite(spectral_hvp(collinear, v, Of::truncated, Form::singular_vectors, v).h_a));
}

} // namespace
