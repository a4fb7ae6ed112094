// Eigen's classes, which are recognised by their members, so that the runtime needs no Eigen.
// lib/Frontend/AST/EigenTypes.h has the same classes by name.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace shardgrad::detail {

/// Eigen::Dynamic
inline constexpr int dynamic_length = -1;

template <class T>
concept PlainMatrix = std::is_same_v<T, typename T::PlainObject>;
/// A Matrix or an Array.
template <class T>
concept DenseMatrix = PlainMatrix<T> && requires(T& x) { x.innerStride(), x.conservativeResize(0, 0); };
template <class T>
concept SparseMatrix = PlainMatrix<T> && requires(T& x) { x.innerNonZeroPtr(), x.makeCompressed(); };

// These hold one dense matrix of fixed size, and nothing else.
template <class T>
concept Quaternion = DenseMatrix<typename T::Coefficients> && sizeof(T) == sizeof(typename T::Coefficients) &&
                     requires(T& x) { x.coeffs(), x.slerp(0, x); };
template <class T>
concept Transform = DenseMatrix<typename T::MatrixType> && sizeof(T) == sizeof(typename T::MatrixType) &&
                    requires(T& x) { x.matrix(), x.makeAffine(); };

template <class T>
concept DenseValue = DenseMatrix<T> || Quaternion<T> || Transform<T>;

template <class T> auto& dense_part(T& x) {
  if constexpr (Quaternion<std::remove_const_t<T>>) return x.coeffs();
  else if constexpr (Transform<std::remove_const_t<T>>) return x.matrix();
  else return x;
}
template <DenseValue T> using DensePart = std::remove_cvref_t<decltype(dense_part(std::declval<T&>()))>;

/// Its default constructor leaves its entries unwritten.
template <class T>
concept FixedMatrix = DenseValue<T> && (int{DensePart<T>::SizeAtCompileTime} != dynamic_length);

template <DenseValue T> inline constexpr bool is_on_heap = int{DensePart<T>::MaxSizeAtCompileTime} == dynamic_length;
template <DenseValue T> inline constexpr bool has_one_dimension = DensePart<T>::IsVectorAtCompileTime != 0;

/// Whether a Map or a Ref with these template arguments could view a plain matrix. A stride of 0 is the natural one.
template <class Plain, int alignment, class Stride>
concept ViewsPlainMatrix = DenseMatrix<Plain> && (alignment <= (is_on_heap<Plain> ? 16 : 0)) &&
                           (int{Stride::InnerStrideAtCompileTime} <= 1) && (int{Stride::OuterStrideAtCompileTime} <= 0);

template <class T>
concept MatrixExpression = requires { typename T::PlainObject; } && !std::is_default_constructible_v<T>;

template <class T> struct Evaluated {
  static_assert(
      !MatrixExpression<T>,
      "shardgrad: a body must return a matrix, not one of Eigen's expressions or views, which would outlive what it "
      "refers to; give the lambda a return type, or call eval()");
  using type = T;
};

struct MatrixShape {
  std::size_t rows, cols;
  bool operator==(const MatrixShape&) const = default;
};

MatrixShape matrix_shape(const auto& x) {
  return {static_cast<std::size_t>(x.rows()), static_cast<std::size_t>(x.cols())};
}

template <DenseValue T> bool can_have_shape(MatrixShape shape) {
  const auto allows = [](int fixed, int most, std::size_t length) {
    if (fixed != dynamic_length) return length == static_cast<std::size_t>(fixed);
    return length <= (most == dynamic_length ? ~std::size_t{0} / 2 : static_cast<std::size_t>(most));
  };
  using Plain = DensePart<T>;
  return allows(Plain::RowsAtCompileTime, Plain::MaxRowsAtCompileTime, shape.rows) &&
         allows(Plain::ColsAtCompileTime, Plain::MaxColsAtCompileTime, shape.cols);
}

/// Visits the entries row by row, whichever way they are stored.
template <class T, class F> void for_each_by_rows(T& x, F visit) {
  auto& matrix = dense_part(x);
  const MatrixShape shape = matrix_shape(matrix);
  const bool is_row_major = std::remove_cvref_t<decltype(matrix)>::IsRowMajor;
  for (std::size_t i = 0; i < shape.rows && shape.cols > 0; ++i)
    for (std::size_t j = 0; j < shape.cols; ++j)
      visit(matrix.data()[is_row_major ? i * shape.cols + j : j * shape.rows + i]);
}

} // namespace shardgrad::detail
