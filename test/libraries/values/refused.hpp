// Eigen's types that can have no derivative where they stand.
#include <shardgrad/annotations.h>

#include <Eigen/Core>

#include <array>

using Eigen::Map, Eigen::VectorXd;

struct Holder {
  std::array<Map<const VectorXd>, 2> views; // note: {because of this field}
};
SG_DIFFERENTIABLE inline double field(const Holder& x) { return x.views[0][0]; } // error: {as a parameter of its own}

using Alternate = Map<const VectorXd, 0, Eigen::InnerStride<2>>;
SG_DIFFERENTIABLE inline double strided(Alternate x) { return x[0]; } // error: {no fixed stride}

using Base = Eigen::MatrixBase<VectorXd>;
SG_DIFFERENTIABLE inline double base(const Base& x) { return x[0]; } // error: {take a matrix or an Eigen::Ref}

template <class Derived> double any(const Eigen::MatrixBase<Derived>& x) { return x[0]; }
SG_PULLBACK_OF(any) void any_pullback(const auto&, double, auto&);
SG_DIFFERENTIABLE inline double ruled(const VectorXd& x) { return any(x); } // error: {one of Eigen's base classes}
