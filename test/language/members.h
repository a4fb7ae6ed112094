// Member functions as entry points, and classes as differentiable parameters.
#pragma once

#include "common.h"

#include <memory>
#include <string>

struct Line {
  double slope, offset;

  SG_DIFFERENTIABLE SG_WITH(self, jvp, hvp) double squared(double t) const {
    return (slope * t + offset) * (slope * t + offset);
  }
  SG_DIFFERENTIABLE double operator()(double t) const& noexcept { return slope * t + offset; }
};

namespace mechanics {

// It cannot be copied.
class Spring {
public:
  enum class Law { linear, square };
  struct Options {
    int copies = 2;
  };

  explicit Spring(double stiffness) : stiffness_(std::make_unique<double>(stiffness)) {}

  SG_DIFFERENTIABLE double force(double x, Law law = Law::square, SG_CONST double rest = usual_rest,
                                 Options options = Options{3}) const;
  SG_DIFFERENTIABLE double force(const Vector& x) const { return force(x[0] + x[1]); }

  struct Damper {
    SG_DIFFERENTIABLE static double force(float speed) { return 4 * speed; }
  };

private:
  static constexpr double usual_rest = 0.5;
  std::unique_ptr<double> stiffness_;
};

inline double Spring::force(double x, Law law, double rest, Options options) const {
  return options.copies * *stiffness_ * (law == Law::square ? (x - rest) * (x - rest) : x - rest);
}

} // namespace mechanics

template <class T> struct Scaled {
  T factor;

  SG_DIFFERENTIABLE SG_WITH(self) T times(T x) const { return factor * x; }
};
template struct Scaled<float>;

// It has private fields of a private type, no default constructor and no assignment.
class Network {
public:
  Network(std::string name, std::size_t width) : name_(std::move(name)), width_(width) {}
  void add_layer(Vector weights) { layers_.emplace_back(std::move(weights)); }
  double weight(std::size_t layer, std::size_t k) const { return layers_[layer].weights[k % width_]; }
  double gain() const { return gain_; }
  const std::string& name() const { return name_; }

  SG_DIFFERENTIABLE SG_WITH(self) SG_WITH(hvp) double output(double x) const {
    for (const Layer& layer : layers_) x = layer.weights[0] * x + layer.weights[width_ - 1] * (*table_)[0];
    return gain_ * x;
  }

private:
  struct Layer {
    explicit Layer(Vector given) : weights(std::move(given)) {}
    Vector weights;
  };

  std::string name_;
  const std::size_t width_;
  std::vector<Layer> layers_;
  double gain_ = 2;
  SG_CONST std::shared_ptr<const Vector> table_ = std::make_shared<Vector>(1, 10);
};

struct Potential {
  virtual ~Potential() = default;
  SG_DIFFERENTIABLE virtual double at(double r) const = 0;
};
struct Harmonic : Potential {
  double stiffness = 3;
  double at(double r) const override { return stiffness * r * r; }
};
struct Cubic : Harmonic {
  double at(double r) const override { return r * Harmonic::at(r); }
};

class Figure {
public:
  explicit Figure(double size) : size_(size) {}
  virtual ~Figure() = default;
  double size() const { return size_; }

  SG_DIFFERENTIABLE SG_WITH(self) virtual double area() const { return size_ * size_; }

private:
  double size_;
};
