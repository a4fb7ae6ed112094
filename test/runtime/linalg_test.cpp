#include <shardgrad/linalg/matrix.h>

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

namespace {

using shardgrad::detail::Matrix;
using Extent = std::ptrdiff_t;

// A matrix with random steps and a random band, among numbers that must stay as they are.
struct Random {
  std::vector<double> memory;
  Matrix<double> view;

  Random(std::mt19937& engine, Extent rows, Extent columns)
      : memory(static_cast<std::size_t>(2 * (rows + 1) * (columns + 1))) {
    for (double& each : memory) each = std::uniform_real_distribution(-1.0, 1.0)(engine);
    const Extent inner = engine() % 4 == 0 ? 2 : 1;
    view = engine() % 2 == 0 ? Matrix<double>{memory.data(), rows, columns, inner, inner * (rows + 1)}
                             : Matrix<double>{memory.data(), rows, columns, inner * (columns + 1), inner};
    if (engine() % 2 == 0) (engine() % 2 == 0 ? view.below : view.above) = -static_cast<Extent>(engine() % 2);
  }
};

bool holds(const Matrix<double>& x, Extent i, Extent j) { return -x.below <= j - i && j - i <= x.above; }
double entry(const Matrix<double>& x, Extent i, Extent j) { return holds(x, i, j) ? x(i, j) : 0; }

// What the memory of `target` should hold once factor * left * right is added to it.
std::vector<double> sum_by_definition(const Random& target, double factor, const Matrix<double>& left,
                                      const Matrix<double>& right) {
  std::vector<double> memory = target.memory;
  Matrix<double> sum = target.view;
  sum.data = memory.data();
  for (Extent i = 0; i < sum.rows; ++i)
    for (Extent j = 0; j < sum.columns; ++j)
      for (Extent k = 0; holds(sum, i, j) && k < left.columns; ++k)
        sum(i, j) += factor * entry(left, i, k) * entry(right, k, j);
  return memory;
}

void expect_near(const std::vector<double>& got, const std::vector<double>& wanted) {
  for (std::size_t k = 0; k < got.size(); ++k) ASSERT_NEAR(got[k], wanted[k], 1e-10) << k;
}

Extent random_length(std::mt19937& engine) { return static_cast<Extent>(engine() % (engine() % 2 == 0 ? 6 : 150)); }

TEST(Linalg, ProductsOfAnyStepsAndBands) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 engine(seed);
    const Extent m = seed == 0 ? 300 : random_length(engine), n = seed == 0 ? 300 : random_length(engine),
                 k = seed == 0 ? 50 : random_length(engine);
    const Random target(engine, m, n), left(engine, m, k), right(engine, k, n);
    const std::vector<double> wanted = sum_by_definition(target, -0.5, left.view, right.view);
    matrix_product(target.view, left.view, right.view, -0.5);
    SCOPED_TRACE(seed);
    expect_near(target.memory, wanted);
  }
}

TEST(Linalg, ASolveUndoesAProduct) {
  for (unsigned seed = 0; seed < 80; ++seed) {
    std::mt19937 engine(seed);
    const Extent n = random_length(engine), count = random_length(engine);
    Random x(engine, n, count), triangle(engine, n, n);
    x.view.below = x.view.above = triangle.view.below = triangle.view.above = Matrix<double>::all_diagonals;
    const bool is_unit = seed % 4 < 2;
    (seed % 2 == 0 ? triangle.view.below : triangle.view.above) = is_unit ? -1 : 0;
    for (double& each : triangle.memory) each *= 0.05;
    const std::vector<double> solution = x.memory;
    std::ranges::copy(sum_by_definition(x, 1, triangle.view, x.view), x.memory.begin());
    for (Extent i = 0; i < n; ++i) triangle.view(i, i) += 1;
    triangular_solve(x.view, triangle.view);
    SCOPED_TRACE(seed);
    expect_near(x.memory, solution);
  }
}

} // namespace
