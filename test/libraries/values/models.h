// Entry points that take and give Eigen's types. Their bodies are simple, since the test is of what surrounds them.
#pragma once

#include <shardgrad/shardgrad.h>

#include <Eigen/Geometry>
#include <Eigen/SparseCore>

#include <cmath>

namespace sg = shardgrad;

using RowMajorFloats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Sparse = Eigen::SparseMatrix<double>;
using AnyStrides = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// The slope by entry (i, j) is `weight(i, j)` times the entry.
inline double weight(Eigen::Index i, Eigen::Index j) { return static_cast<double>(1 + i + 10 * j); }

template <class M> double weighted(const M& m) {
  double total = 0;
  for (Eigen::Index j = 0; j < m.cols(); ++j)
    for (Eigen::Index i = 0; i < m.rows(); ++i) total += weight(i, j) * m(i, j) * m(i, j) / 2;
  return total;
}

inline double weighted(const Sparse& m) {
  double total = 0;
  for (Eigen::Index j = 0; j < m.cols(); ++j)
    for (Sparse::InnerIterator entry(m, j); entry; ++entry)
      total += weight(entry.row(), j) * entry.value() * entry.value() / 2;
  return total;
}

struct Model {
  Eigen::MatrixXd dense;
  RowMajorFloats floats;
  Eigen::Matrix<double, 2, 3> fixed;
  std::vector<Eigen::Array4d> arrays;
  Eigen::Quaterniond turn;
  Sparse sparse;
  Eigen::Vector3i counts;
  SG_CONST Eigen::Vector2d scale;
};

// In a body, so that each matrix's gradient is summed over threads and ranks.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double of_model(const Model& m) {
  return sg::map_reduce(sg::range(m.counts[0]), [&](std::size_t) {
    double total = weighted(m.dense) + weighted(m.floats) + weighted(m.fixed) + weighted(m.turn.coeffs());
    for (const Eigen::Array4d& each : m.arrays) total += weighted(each);
    return m.scale[0] * (total + weighted(m.sparse));
  });
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double of_views(Eigen::Ref<const Eigen::MatrixXd> block,
                                                           const AnyStrides& strided,
                                                           Eigen::Map<const Eigen::Vector3d> fixed) {
  return sg::map_reduce(sg::range(1),
                        [&](std::size_t) { return weighted(block) + weighted(strided) + weighted(fixed); });
}

SG_DIFFERENTIABLE inline double of_class(const Eigen::AngleAxisd& turn) { return turn.angle() * turn.axis().y(); }

SG_DIFFERENTIABLE SG_WITH(jvp) inline std::pair<RowMajorFloats, Eigen::Vector2d> transposed(Eigen::MatrixXd m) {
  m *= 2;
  return {m.transpose().cast<float>(), m.col(0).head<2>()};
}

SG_DIFFERENTIABLE inline Eigen::Map<const Eigen::MatrixXd> as_matrix(const std::vector<double>& x) {
  return {x.data(), 2, static_cast<Eigen::Index>(x.size() / 2)};
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double of_elements(const sg::Sharded<Eigen::Vector3d>& points,
                                                              const sg::Sharded<Eigen::VectorXd>& ragged) {
  const auto scaled = sg::map(sg::zip(points, ragged), [](const Eigen::Vector3d& p, const Eigen::VectorXd& r) {
    return Eigen::VectorXd(p * r.sum());
  });
  return weighted(sg::sum(scaled)) + sg::gather(points).back().prod();
}

class Layer {
public:
  Layer(const Eigen::Ref<const Eigen::MatrixXd>& matrix, double scale) : matrix_(matrix), scale_(scale) {}
  double value() const { return scale_ * weighted(matrix_) * repeats_; }

private:
  const Eigen::Ref<const Eigen::MatrixXd> matrix_;
  double scale_;
  int repeats_ = 2;
};

struct Network {
  std::vector<Layer> layers;
  Eigen::Map<const Eigen::Vector3d> fixed;
  Eigen::VectorXd plain;
  SG_CONST Eigen::Map<const Eigen::Vector3d> data;
};

SG_DIFFERENTIABLE SG_WITH(jacobian, hessian) inline double of_held_views(const Network& net,
                                                                         const std::vector<AnyStrides>& listed) {
  return weighted(net.fixed) + sg::map_reduce(sg::range(net.layers.size()), [&](std::size_t i) {
           return net.layers[i].value() + net.data[1] * weighted(net.plain) + weighted(listed[i]);
         });
}

using Viewed = Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<>>;

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double of_viewed_elements(const sg::Sharded<Viewed>& xs,
                                                                     SG_CONST const sg::Sharded<Viewed>& data) {
  return sg::map_reduce(sg::zip(data, xs), [](const Viewed& scale, const Viewed& x) { return scale[0] * weighted(x); });
}

SG_DIFFERENTIABLE inline double of_collected_views(const sg::Sharded<Viewed>& xs) {
  return sg::sum(xs).squaredNorm() + sg::gather(xs).back()[1];
}

/// x[i] = sin(x[i]), and returns `by` times the old x.
inline Eigen::VectorXd bend(Eigen::Ref<Eigen::VectorXd, 0, Eigen::InnerStride<>> x,
                            const Eigen::Ref<const Eigen::MatrixXd>& by) {
  const Eigen::VectorXd product = by.lazyProduct(x);
  x = x.array().sin();
  return product;
}
SG_PULLBACK_OF(bend)
inline void bend_pullback(const Eigen::VectorXd& x, const Eigen::Ref<const Eigen::MatrixXd>& by,
                          const Eigen::VectorXd& d_result, Eigen::VectorXd& d_x, Eigen::MatrixXd& d_by) {
  d_x = d_x.cwiseProduct(x.array().cos().matrix()) + by.transpose().lazyProduct(d_result);
  d_by += d_result.lazyProduct(x.transpose());
}
SG_PUSHFORWARD_OF(bend)
inline Eigen::VectorXd bend_pushforward(const Eigen::VectorXd& x, const Eigen::Ref<const Eigen::MatrixXd>& by,
                                        Eigen::Ref<Eigen::VectorXd> d_x, const Eigen::MatrixXd& d_by) {
  const Eigen::VectorXd tangent = by.lazyProduct(d_x) + d_by.lazyProduct(x);
  d_x.array() *= x.array().cos();
  return tangent;
}

template <int N, class Stride> using Entries = Eigen::Map<Eigen::Matrix<double, N, 1>, 0, Stride>;
template <int N, class Stride> void square(Entries<N, Stride> x) { x = x.cwiseAbs2(); }
template <int N, class Stride>
SG_PULLBACK_OF(square)
void square_pullback(Entries<N, Stride> x, Entries<N, Stride> d_x) {
  d_x = 2 * d_x.cwiseProduct(x);
}
template <int N, class Stride>
SG_PUSHFORWARD_OF(square)
void square_pushforward(Entries<N, Stride> x, Entries<N, Stride> d_x) {
  d_x = 2 * d_x.cwiseProduct(x);
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double in_steps(const Eigen::MatrixXd& start) {
  Eigen::MatrixXd state = start;
  Eigen::VectorXd moved = start.col(0);
  SG_CHECKPOINT(2)
  for (int step = 0; step < 5; ++step) {
    moved = bend(state.row(step % 3).transpose(), start.topRows(2));
    state.col(1).head(2) += moved / 10;
  }
  square(Eigen::Vector2d::Map(moved.data()));
  square(Eigen::VectorXd::Map(state.data(), 3, Eigen::InnerStride<>(4)));
  return weighted(state) + weighted(moved);
}
