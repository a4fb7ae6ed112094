// Contractions against a plain triple loop. The numbers are small integers, so every order of addition is exact.
#include "shardgrad/simd/contract.h"
#include "shardgrad/simd/multiply_matrices.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <limits>
#include <random>
#include <type_traits>
#include <utility>
#include <vector>

namespace shardgrad::detail {
namespace {

using enum simd::Storage;
using simd::Storage;
using simd::Varies;
using enum simd::Varies;

constexpr int one_vector = native_lanes<double>;

enum class Order { row_major, column_major, backwards_with_gaps };

// Where the numbers of an operand lie in a flat array.
struct Shape {
  Storage storage;
  std::ptrdiff_t lanes;
  std::ptrdiff_t si = 0;
  std::ptrdiff_t sj = 0;
  std::ptrdiff_t origin = 0;
  std::ptrdiff_t extent = 0;
  // Rows only: lanes this far apart share their memory.
  std::ptrdiff_t period;

  Shape(Storage storage, Varies varies, Order order, std::ptrdiff_t m, std::ptrdiff_t n, int lanes, int period)
      : storage(storage), lanes(lanes), period(period) {
    const bool uses_i = varies == with_i || varies == with_both;
    const bool uses_j = varies == with_j || varies == with_both;
    const std::ptrdiff_t step = order == Order::backwards_with_gaps ? -2 : 1;
    if (uses_i) si = uses_j && order != Order::column_major ? step * n : step;
    if (uses_j) sj = uses_i && order == Order::column_major ? m : step;
    extent = std::abs((std::max<std::ptrdiff_t>(m - 1, 0) * si) + (std::max<std::ptrdiff_t>(n - 1, 0) * sj)) + 1;
    origin = step < 0 ? extent - 1 : 0;
  }

  std::size_t size() const { return storage == uniform ? extent : extent * lanes; }

  std::size_t at(std::ptrdiff_t i, std::ptrdiff_t j, std::ptrdiff_t lane) const {
    const std::ptrdiff_t element = origin + (i * si) + (j * sj);
    if (storage == uniform) return element;
    return storage == interleaved ? (element * lanes) + lane : (lane % period * extent) + element;
  }
};

using Numbers = std::vector<double>;

// An operand as the kernels see it: its numbers in their own type, behind the right kind of pointer and strides.
template <Storage Where, Varies How, class T, int N> class Operand {
public:
  static constexpr Storage storage = Where;
  static constexpr Varies varies = How;

  Operand(const Shape& shape, const Numbers& numbers)
      : shape_(shape), memory_(Where == interleaved ? shape.extent : shape.size()) {
    std::copy(numbers.begin(), numbers.end(), data());
  }

  Numbers numbers() { return Numbers(data(), data() + shape_.size()); }

  auto strided() { return Strided{pointer(), stride<with_i>(shape_.si), stride<with_j>(shape_.sj)}; }

private:
  T* data() { return reinterpret_cast<T*>(memory_.data()); }

  auto pointer() {
    if constexpr (Where == rows) return simd::from_lanes<T*, N>([&](int l) { return data() + shape_.at(0, 0, l); });
    else return memory_.data() + shape_.origin;
  }

  template <Varies Index> static auto stride([[maybe_unused]] std::ptrdiff_t elements) {
    if constexpr (How == Index || How == with_both) return elements;
    else return Zero{};
  }

  Shape shape_;
  std::vector<std::conditional_t<Where == interleaved, Lanes<T, N>, T>> memory_;
};

struct Form {
  Storage storage;
  Varies varies;
};

struct Problem {
  std::ptrdiff_t m;
  std::ptrdiff_t n;
  Shape c;
  Shape a;
  Shape b;
};

// One instantiation of contract, behind an interface that the checks can share.
struct Kernel {
  Form c;
  Form a;
  Form b;
  int lanes;
  Numbers (*run)(const Problem&, const Numbers& c, const Numbers& a, const Numbers& b);
};

template <Form C, Form A, Form B, class T = double, int N = 2 * one_vector, class Sum = T, bool Guarded = false>
Kernel kernel() {
  const bool batched = C.storage != uniform || A.storage != uniform || B.storage != uniform;
  return {C, A, B, batched ? N : 1, [](const Problem& p, const Numbers& c, const Numbers& a, const Numbers& b) {
            Operand<C.storage, C.varies, Sum, N> sums(p.c, c);
            Operand<A.storage, A.varies, T, N> left(p.a, a);
            Operand<B.storage, B.varies, T, N> right(p.b, b);
            contract<Guarded>(p.m, p.n, sums.strided(), left.strided(), right.strided());
            return sums.numbers();
          }};
}

Problem make_problem(const Kernel& k, std::ptrdiff_t m, std::ptrdiff_t n, Order order) {
  const auto shape = [&](Form form, int period) {
    return Shape(form.storage, form.varies, order, m, n, k.lanes, period);
  };
  return {m, n, shape(k.c, 3), shape(k.a, k.lanes), shape(k.b, k.lanes)};
}

Numbers small_integers(const Shape& shape, unsigned seed) {
  std::minstd_rand random(seed);
  Numbers numbers(shape.size());
  for (double& x : numbers) x = static_cast<double>(random() % 7) - 3;
  return numbers;
}

Numbers triple_loop(const Problem& p, Numbers c, const Numbers& a, const Numbers& b) {
  for (std::ptrdiff_t l = 0; l < p.c.lanes; ++l) {
    for (std::ptrdiff_t i = 0; i < p.m; ++i) {
      for (std::ptrdiff_t j = 0; j < p.n; ++j)
        c[p.c.at(i, j, l)] += mul_or_zero(a[p.a.at(i, j, l)], b[p.b.at(i, j, l)]);
    }
  }
  return c;
}

// The sizes reach every band height, the ends of vectors, and more than one panel in each direction.
void expect_right(const Kernel& k) {
  const std::pair<int, int> sizes[] = {{0, 5}, {5, 0}, {1, 1}, {1, 67}, {3, 3}, {8, 16}, {17, 21}, {7, 139}, {131, 6}};
  for (const auto& [m, n] : sizes) {
    for (const Order order : {Order::row_major, Order::column_major, Order::backwards_with_gaps}) {
      const Problem p = make_problem(k, m, n, order);
      const Numbers c = small_integers(p.c, 1);
      const Numbers a = small_integers(p.a, 2);
      const Numbers b = small_integers(p.b, 3);
      ASSERT_EQ(k.run(p, c, a, b), triple_loop(p, c, a, b)) << m << " x " << n << ", order " << static_cast<int>(order);
    }
  }
}

// Puts an infinity in b, then in a. Only the sums in which it meets a nonzero factor may stop being finite.
void expect_guard(const Kernel& k, std::ptrdiff_t n = 21, std::ptrdiff_t rows_to_sum = 1) {
  const Problem p = make_problem(k, k.c.varies == with_j ? rows_to_sum : 9, n, Order::row_major);
  const Numbers c = small_integers(p.c, 1);
  Numbers a = small_integers(p.a, 2);
  Numbers b = small_integers(p.b, 3);
  for (std::ptrdiff_t l = 0; l < k.lanes; ++l) a[p.a.at(0, p.n - 2, l)] = 0;
  b[p.b.at(0, p.n - 2, 0)] = std::numeric_limits<double>::infinity();
  EXPECT_EQ(k.run(p, c, a, b), triple_loop(p, c, a, b));

  for (std::ptrdiff_t l = 0; l < k.lanes; ++l) b[p.b.at(0, p.n - 2, l)] = 0;
  a[p.a.at(0, p.n - 2, k.lanes - 1)] = std::numeric_limits<double>::infinity();
  EXPECT_EQ(k.run(p, c, a, b), triple_loop(p, c, a, b));
}

// Gives every lane the same inexact numbers, and expects the same bits back.
void expect_lanes_alike(const Kernel& k) {
  const Problem p = make_problem(k, 11, 139, Order::row_major);
  const auto inexact = [&](const Shape& shape) {
    Numbers numbers(shape.size());
    for (std::ptrdiff_t l = 0; l < k.lanes; ++l) {
      for (std::ptrdiff_t i = 0; i < p.m; ++i) {
        for (std::ptrdiff_t j = 0; j < p.n; ++j) numbers[shape.at(i, j, l)] = std::sin((i * p.n) + j + 1);
      }
    }
    return numbers;
  };
  const Numbers c = k.run(p, inexact(p.c), inexact(p.a), inexact(p.b));
  for (std::ptrdiff_t l = 1; l < k.lanes; ++l) {
    for (std::ptrdiff_t i = 0; i < p.m; ++i) ASSERT_EQ(c[p.c.at(i, 0, l)], c[p.c.at(i, 0, 0)]) << "lane " << l;
  }
}

constexpr Form scalar{uniform, never};
constexpr Form vector_i{uniform, with_i};
constexpr Form vector_j{uniform, with_j};
constexpr Form matrix{uniform, with_both};
constexpr Form local_scalar{interleaved, never};
constexpr Form local_i{interleaved, with_i};
constexpr Form local_j{interleaved, with_j};
constexpr Form local_matrix{interleaved, with_both};
constexpr Form rows_i{rows, with_i};
constexpr Form rows_j{rows, with_j};
constexpr Form rows_matrix{rows, with_both};

TEST(Contract, Unbatched) {
  expect_right(kernel<scalar, vector_j, vector_j>());
  expect_right(kernel<vector_j, vector_j, scalar>());
  expect_right(kernel<vector_i, matrix, vector_j>());
  expect_right(kernel<vector_j, vector_i, matrix, float, one_vector, double>());
  expect_right(kernel<matrix, vector_j, vector_i>());
  expect_right(kernel<matrix, vector_i, vector_j, float, one_vector, double>());
  expect_right(kernel<matrix, matrix, matrix>());
}

TEST(Contract, RowsTimesASharedVector) {
  expect_right(kernel<local_scalar, vector_j, rows_j>());
  expect_right(kernel<local_scalar, rows_j, vector_j, float, one_vector>());
  expect_right(kernel<vector_j, local_scalar, rows_j>());
  expect_right(kernel<vector_j, rows_j, local_scalar, float, one_vector, double>());
}

TEST(Contract, RowsTimesRows) {
  expect_right(kernel<local_scalar, rows_j, rows_j>());
  expect_right(kernel<rows_j, local_scalar, rows_j>());
}

TEST(Contract, ASharedMatrixTimesEachLanesVector) {
  expect_right(kernel<local_i, matrix, rows_j>());
  expect_right(kernel<local_j, local_i, matrix>());
  expect_right(kernel<local_i, matrix, rows_j, float, one_vector>());
}

TEST(Contract, OuterProductsSummedOverTheTile) {
  expect_right(kernel<matrix, local_i, rows_j>());
  expect_right(kernel<matrix, local_j, local_i, float, one_vector, double>());
}

TEST(Contract, FormsWithoutAKernelOfTheirOwn) {
  expect_right(kernel<vector_j, local_j, local_scalar>());
  expect_right(kernel<local_j, vector_j, local_scalar>());
  expect_right(kernel<scalar, local_matrix, rows_i>());
  expect_right(kernel<rows_matrix, local_i, vector_j>());
  expect_right(kernel<local_matrix, rows_matrix, matrix>());
  expect_right(kernel<local_i, vector_i, scalar>());
}

TEST(Contract, GuardedZerosCancelInfinities) {
  constexpr bool guarded = true;
  expect_guard(kernel<vector_i, vector_j, matrix, double, one_vector, double, guarded>());
  expect_guard(kernel<matrix, vector_i, vector_j, double, one_vector, double, guarded>(), 64);
  expect_guard(kernel<matrix, vector_j, vector_i, double, one_vector, double, guarded>(), 64);
  expect_guard(kernel<vector_j, vector_i, matrix, double, one_vector, double, guarded>(), 21, 17);
  expect_guard(kernel<local_scalar, vector_j, rows_j, double, one_vector, double, guarded>());
  expect_guard(kernel<vector_j, local_scalar, rows_j, double, one_vector, double, guarded>());
  expect_guard(kernel<local_i, local_j, matrix, double, one_vector, double, guarded>());
  expect_guard(kernel<local_j, local_j, scalar, double, one_vector, double, guarded>());
}

TEST(Contract, GuardedMatricesCancelInfinitiesInEveryBlock) {
  constexpr std::ptrdiff_t m = 17, n = 91, depth = 140;
  std::mt19937 random(1);
  const auto draw = [&](std::size_t count) {
    std::vector<float> numbers(count);
    for (float& x : numbers) x = random() % 700 == 0 ? std::numeric_limits<float>::infinity() : float(random() % 3);
    return numbers;
  };
  const std::vector<float> a = draw(m * depth), b = draw(depth * n);
  for (const auto& [c_row, c_column] : {std::pair<std::ptrdiff_t, std::ptrdiff_t>{n, 1}, {1, m}}) {
    std::vector<float> c(m * n, 1), expected = c;
    for (std::ptrdiff_t i = 0; i < m; ++i)
      for (std::ptrdiff_t j = 0; j < n; ++j)
        for (std::ptrdiff_t k = 0; k < depth; ++k)
          if (const float x = a[i * depth + k], y = b[k * n + j]; x != 0 && y != 0)
            expected[i * c_row + j * c_column] += x * y;
    multiply_matrices<float, true>(m, n, depth, {c.data(), c_row, c_column}, {a.data(), depth, 1}, {b.data(), n, 1});
    EXPECT_EQ(c, expected);
  }
}

TEST(Contract, EveryLaneGetsTheSameBits) {
  expect_lanes_alike(kernel<local_scalar, vector_j, rows_j>());
  expect_lanes_alike(kernel<local_scalar, rows_j, vector_j, float, one_vector>());
  expect_lanes_alike(kernel<local_i, matrix, rows_j>());
}

} // namespace
} // namespace shardgrad::detail
