// Classes, templates and callable objects.
#pragma once

#include "common.h"

#include <tuple>

/// A matrix that manages its own memory.
class Matrix {
public:
  Matrix(int rows, int cols) : rows_(rows), cols_(cols), cells_(new double[rows * cols]()) {}
  Matrix(const Matrix& other) : Matrix(other.rows_, other.cols_) { std::copy_n(other.cells_, rows_ * cols_, cells_); }
  Matrix(Matrix&& other) noexcept
      : rows_(other.rows_), cols_(other.cols_), cells_(std::exchange(other.cells_, nullptr)) {}
  ~Matrix() { delete[] cells_; }
  Matrix& operator=(Matrix other) {
    std::swap(cells_, other.cells_);
    return *this;
  }
  double& operator()(int i, int j) { return cells_[i * cols_ + j]; }
  double operator()(int i, int j) const { return cells_[i * cols_ + j]; }
  explicit operator double() const { return digest(std::span(cells_, rows_ * cols_)); }

  friend Matrix operator*(const Matrix& a, const Matrix& b) {
    Matrix product(a.rows_, b.cols_);
    for (int i = 0; i < a.rows_; ++i)
      for (int j = 0; j < b.cols_; ++j)
        for (int k = 0; k < a.cols_; ++k) product(i, j) += a(i, k) * b(k, j);
    return product;
  }

private:
  int rows_, cols_;
  double* cells_;
};

inline Vector class_owning_memory(const Vector& x) {
  Matrix m(2, 2);
  for (int i = 0; i < 4; ++i) m(i / 2, i % 2) = x[i];
  Matrix power = m;
  for (int i = 0; i < 2; ++i) power = power * m;
  return {static_cast<double>(power), (m * m)(0, 1)};
}

template <class Derived> struct Shape {
  double scale = 2;
  double scaled_area() const { return scale * static_cast<const Derived*>(this)->area(); }
};
struct Placed {
  double left = 0, top = left + 1;
};
struct Box : Placed, Shape<Box> {
  static constexpr double margin = 0.25;
  double width, height;
  double area() const { return (width + margin) * height + top; }
};

inline Vector bases_and_member_pointers(const Vector& x) {
  Box box{{x[0]}, {x[1]}, x[2], x[3]};
  const Placed sliced = box;
  double Box::* side = x[4] > 0 ? &Box::width : &Box::height;
  box.*side *= x[5];
  const Placed named{.left = x[1], .top = x[2] * x[2]};
  return {box.scaled_area(), sliced.top, box.area(), named.left * named.top};
}

inline double cubed(double v) { return v * v * v; }
inline double twice(double (*f)(double), double v) { return f(f(v)); }
inline auto scaler(double factor) {
  return [factor](auto... values) { return factor * (values * ...); };
}
struct Spring {
  double stiffness;
  auto by_pointer() const {
    return [this](double v) { return stiffness * v; };
  }
  auto by_copy() const {
    return [*this](double v) { return stiffness * v; };
  }
};

inline Vector callables(const Vector& x) {
  Spring spring{x[0]};
  const auto live = spring.by_pointer();
  const auto frozen = spring.by_copy();
  spring.stiffness *= x[1];
  const auto power = [&](const auto& self, int n) -> double { return n == 0 ? 1 : x[2] * self(self, n - 1); };
  const auto owner = [values = x]<int N>(std::integral_constant<int, N>) { return values[N] * values[0]; };
  return {live(x[2]),
          frozen(x[2]),
          power(power, 3),
          scaler(x[3])(x[4], 2, x[5]),
          twice(cubed, x[0]),
          twice([](double v) { return std::sin(v); }, x[1]),
          owner(std::integral_constant<int, 3>())};
}

struct Version {
  double major, minor;
  auto operator<=>(const Version&) const = default;
};
inline const Vector weights{0.5, 1.5, -2};
inline constexpr Version origin{0.25, 4};

inline Vector defaulted_comparisons_and_constants(const Vector& x) {
  static const double table[] = {1.5, 2.0 / 3};
  const Version a{x[0], x[1]}, b{x[2], x[3]};
  return {std::max(a, b).minor, a == b ? x[0] : x[4], std::min(a, origin).major * weights[2], table[x[0] > 0] * x[5]};
}
