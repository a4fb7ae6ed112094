// Expressions, views, products and geometry.
#pragma once

#include "common.h"

#include <Eigen/Dense>

#include <sstream>

inline double expressions(const Vector& x) {
  const Eigen::Map<const Eigen::VectorXd> v(x.data(), 6);
  Eigen::MatrixXd a = v * v.transpose() + Eigen::MatrixXd::Identity(6, 6);
  a.block(1, 1, 2, 2) *= x[0];
  a.rowwise() -= a.colwise().mean().eval();
  a.col(0).swap(a.col(3));
  a.transposeInPlace();
  a.conservativeResize(7, 5);
  a.row(6) = v.head<5>().reverse().transpose();
  const Eigen::ArrayXd h = (0.05 * a * v.tail(5)).array().tanh();
  Eigen::Matrix<double, 2, 3, Eigen::RowMajor> small;
  small << v.head(3).transpose(), 1, x[4], h.maxCoeff();
  return digest_of(a(Eigen::seq(0, Eigen::last, 2), {3, 1})) + (h > 0).select(h, h.square()).sum() +
         digest_of(small.reshaped(3, 2)) + digest_of(v.asDiagonal() * a.topRows(6)) + a.col(2).norm() + v.stableNorm() +
         v.lpNorm<1>() + digest_of(v.replicate(1, 2).cwiseMax(0.1));
}

inline double sum_of_squares(const Eigen::Ref<const Eigen::MatrixXd>& a) { return a.squaredNorm(); }
inline void double_it(Eigen::Ref<Eigen::VectorXd, 0, Eigen::InnerStride<>> v) { v *= 2; }

inline double views(const Vector& x) {
  Eigen::MatrixXd a = filled(x, 5, 5);
  double_it(a.row(1));
  const Eigen::Map<const Eigen::MatrixXd, 0, Eigen::Stride<3, 2>> strided(x.data(), 2, 2);
  std::ostringstream log;
  log << a.row(0) << a;
  return sum_of_squares(a.bottomRows(3)) * sum_of_squares(a.transpose() * 0.1) +
         digest_of((strided * a.topRows(2)).eval());
}

inline double products(const Vector& x) {
  using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::MatrixXd a = filled(x, 11, 9);
  const auto b = filled<ByRows>(x, 9, 12);
  ByRows c = a * b;
  c.noalias() -= x[0] * a * b.array().sin().matrix();
  a = 0.2 * a * (b * b.transpose());
  c.leftCols(9).noalias() += a * Eigen::MatrixXd::Constant(9, 9, 0.1);
  return digest_of(c) + digest_of(Eigen::RowVectorXd(c.row(1).head(11) * a));
}

inline double triangles(const Vector& x) {
  const Eigen::MatrixXd a = positive_below(x, 10), b = filled(x, 10, 11);
  Eigen::MatrixXd c = a.triangularView<Eigen::Upper>() * b + a.selfadjointView<Eigen::Lower>() * b;
  c += (b.transpose() * a.triangularView<Eigen::UnitLower>()).transpose();
  c = a.triangularView<Eigen::Lower>().solve(c);
  Eigen::MatrixXd d = a.triangularView<Eigen::UnitUpper>().solve<Eigen::OnTheRight>(c.leftCols(10));
  d.selfadjointView<Eigen::Upper>().rankUpdate(b, x[1]);
  d.triangularView<Eigen::StrictlyLower>() = c * b.transpose();
  Eigen::VectorXd v = Eigen::VectorXd::Ones(10);
  v[0] = zero_with_slope(x, 2);
  return digest_of(d) + digest_of(a.triangularView<Eigen::Lower>().solve(v).eval());
}

inline double geometry(const Vector& x) {
  const Eigen::Quaterniond turn(Eigen::AngleAxisd(x[3], Eigen::Vector3d(x[0], x[1], x[2]).normalized()));
  const Eigen::Affine3d move =
      Eigen::Translation3d(x[4], 1, 2) * turn.slerp(0.3, Eigen::Quaterniond::Identity()) * Eigen::Scaling(x[5]);
  return sg::map_reduce(sg::range(19), [&](std::size_t i) {
    const Eigen::Vector3d p = move.inverse() * Eigen::Vector3d(0.1 * static_cast<double>(i), 1, 9);
    const Eigen::Matrix3d spread = p * p.transpose() + Eigen::Matrix3d::Identity();
    return std::sin(p.cross(turn.vec()).x()) + std::log(spread.determinant()) + spread.llt().solve(turn * p).norm();
  });
}

inline double layer_in_a_body(const Vector& x) {
  const Eigen::MatrixXd weights = filled(x, 12, 9);
  return sg::map_reduce(sg::range(37), [&](std::size_t i) {
    const Eigen::VectorXd input = Eigen::VectorXd::LinSpaced(9, x[0], 0.02 * static_cast<double>(i));
    const Eigen::VectorXd hidden = (weights * input).array().tanh();
    return (weights.transpose() * hidden).squaredNorm();
  });
}

DEFINE_ENTRY(Dense, expressions)
DEFINE_ENTRY(Dense, views)
DEFINE_ENTRY(Dense, geometry)
DEFINE_ENTRY(Dense, layer_in_a_body)
DEFINE_SECOND_ORDER_ENTRY(Dense, products)
DEFINE_SECOND_ORDER_ENTRY(Dense, triangles)

SG_DIFFERENTIABLE inline double rotation_vector(double t) {
  const Eigen::AngleAxisd turn(Eigen::Quaterniond(1, 0, t, 0));
  return turn.angle() * turn.axis().y();
}
