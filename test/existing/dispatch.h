// Calls that are chosen at run time.
#pragma once

#include "../language/common.h"

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <typeinfo>

namespace shapes {

struct Curve {
  virtual ~Curve() = default;
  virtual double at(double t) const = 0;
  virtual Curve* clone() const = 0;
  double twice(double t) const { return shifted(at(t)); }

private:
  virtual double shifted(double t) const { return at(t + 0.5); }
};

struct Line : Curve {
  double slope, offset;
  Line(double slope, double offset) : slope(slope), offset(offset) {}
  double at(double t) const override { return slope * t + offset; }
  Line* clone() const override { return new Line(*this); }
};

struct Named {
  std::string name = "a name that is too long for the string itself";
  virtual ~Named() = default;
  virtual double weight() const { return static_cast<double>(name.size()) / 40; }
};

struct Table final : Named, Curve {
  Vector values;
  explicit Table(Vector values) : values(std::move(values)) {}
  double at(double t) const override { return t * digest(values); }
  Table* clone() const override { return new Table(*this); }
  double weight() const override { return values[0] * Named::weight(); }

private:
  double shifted(double t) const override { return t * t; }
};

struct Sum : Curve {
  std::vector<std::shared_ptr<const Curve>> terms;
  double at(double t) const override {
    double total = 0;
    for (const auto& term : terms) total += std::sin(term->at(t));
    return total;
  }
  Sum* clone() const override { return new Sum(*this); }
};

struct Base {
  double seen, scale;
  explicit Base(double scale = 1) : seen(0), scale(scale) {}
  virtual ~Base() = default;
  virtual double value() const { return scale; }
};
struct Left : virtual Base {
  double left;
  explicit Left(double left) : left(left) { seen += Left::value() * ask(); }
  double value() const override { return left * scale; }
  double ask() const { return value(); }
};
struct Right : virtual Base {
  double right;
  explicit Right(double right) : right(right) {}
  double product() const { return right * value() + seen; }
};
struct Diamond : Left, Right {
  Diamond(double a, double b, double c) : Base(a), Left(b), Right(c) {}
  double value() const override { return std::sin(left) * right + scale; }
};

inline const Line fixed_line(0.5, 0.25);

} // namespace shapes

inline double virtual_calls(const Vector& x) {
  using namespace shapes;
  std::vector<std::unique_ptr<Curve>> curves;
  curves.push_back(std::make_unique<Line>(x[0], x[1]));
  curves.push_back(std::make_unique<Table>(x));
  curves.push_back(std::make_unique<Line>(2, 3));
  curves.emplace_back(curves[x[0] > 0 ? 0 : 1]->clone());
  double total = static_cast<const Curve&>(fixed_line).twice(x[4]);
  for (const auto& curve : curves) {
    total += std::sin(curve->twice(x[2]));
    if (const auto* named = dynamic_cast<const Named*>(curve.get())) total *= named->weight();
    const Curve& object = *curve;
    if (typeid(object) == typeid(Line)) total += dynamic_cast<const Line&>(object).slope;
  }
  return total;
}

inline double composite_of_shared_nodes(const Vector& x) {
  using namespace shapes;
  const auto leaf = std::make_shared<Line>(x[0], x[1]);
  auto inner = std::make_shared<Sum>();
  inner->terms = {leaf, std::unique_ptr<Curve>(new Line(x[2], 1))};
  Sum outer;
  outer.terms = {inner, leaf};
  const std::weak_ptr<Line> weak = leaf;
  weak.lock()->slope *= *std::make_shared<double>(x[3]);
  return outer.at(x[4]) * static_cast<double>(leaf.use_count());
}

inline double virtual_bases(const Vector& x) {
  using namespace shapes;
  const Diamond diamond(x[0], x[1], x[2]);
  const Right alone(x[3]);
  const Right& chosen = x[0] > 0 ? diamond : alone;
  const Base& base = diamond;
  return chosen.product() * base.value() + dynamic_cast<const Left&>(base).left * diamond.seen;
}

struct Account {
  virtual ~Account() = default;
  virtual double rate() const { return 2; }
};
struct Savings : virtual Account {
  double rate() const override { return 3; }
};
struct Closing : virtual Account {
  double balance, *paid;
  Closing(double balance, double* paid) : balance(balance), paid(paid) {}
  ~Closing() override { *paid += static_cast<const Account*>(this)->rate() * balance; }
};
struct Joint : Savings, Closing {
  using Closing::Closing;
  double rate() const override { return Savings::rate() * balance; }
};

inline double virtual_call_in_a_destructor(const Vector& x) {
  double paid = x[1];
  const Account* account = new Joint(x[0], &paid);
  delete account;
  return paid * paid;
}

inline double choice_of_layouts(const Vector& x) {
  const shapes::Table table({x[0], x[1]});
  const shapes::Line line(x[2], x[3]);
  return (x[0] > 0 ? static_cast<const shapes::Curve&>(table) : line).at(x[4]);
}

struct Pair {

  double first, second;
  double sum(double t) const { return first + t * second; }
  double product(double t) const { return first * second * t; }
};

inline double cube(double t) { return t * t * t; }
inline double softplus(double t) { return std::log1p(std::exp(t)); }
inline double (*const activations[])(double) = {cube, softplus, std::sin};
inline double (*const lambdas[])(double) = {[](double t) { return t * t; }, [](double t) { return -t; }};

inline double function_pointers(const Vector& x) {
  double (*const local[])(double) = {softplus, [](double t) { return 1 / (2 + t * t); }};
  const Pair pair{x[0], x[1]};
  const shapes::Line line(x[2], x[3]);
  double (shapes::Curve::* const at)(double) const = &shapes::Curve::at;
  double total = (line.*at)(lambdas[x[0] > 0 ? 0 : 1](x[4]));
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto member = x[i] > 0 ? &Pair::sum : &Pair::product;
    total += activations[i % 3](x[i]) * local[x[i] > 0.8 ? 1 : 0](x[5]) + std::invoke(member, pair, x[i]);
  }
  return total;
}

struct Decay {
  int order;
  double rate;
};

inline double integrate(double (*f)(double, void*), void* context) {
  double total = 0;
  for (int i = 0; i < 4; ++i) total += f(0.25 * i, context);
  return total;
}

inline double callbacks_with_context(const Vector& x) {
  Decay decay{2, x[0]};
  Pair pair{x[1], x[2]};
  const struct {
    double (*f)(double, void*);
    void* context;
  } jobs[] = {
      {[](double t, void* p) { return std::exp(-static_cast<Decay*>(p)->rate * t) * static_cast<Decay*>(p)->order; },
       &decay},
      {[](double t, void* p) { return static_cast<double*>(p)[t > 0.3 ? 1 : 0] * t; }, &pair}};
  double total = 1;
  for (std::size_t i = 0; i < x.size(); ++i) total = std::sin(total) + integrate(jobs[i % 2].f, jobs[i % 2].context);
  return total;
}

inline std::function<double(double)> scaled_by(double factor) {
  return [factor](double t) { return factor * t; };
}

using Registry = std::map<std::string, std::function<double(double)>>;

inline const Registry& registry() {
  static const Registry all{{"wave", [](double t) { return std::sin(t); }},
                            {"line", [a = 2.5, b = 0.5](double t) { return a * t * t + b; }}};
  return all;
}

inline const Registry more_registered{{"square", [](double t) { return t * t; }}};

inline double registered_lambdas(const Vector& x) {
  return registry().at("wave")(x[0]) * registry().at("line")(x[1]) + more_registered.at("square")(x[2]);
}

// The wrapper may call itself, so the calls stay, and the tangent of the first is not used.
inline double wrapped_function(const Vector& x) {
  std::function<double(double)> g = [&x, shift = x[1]](double t) { return std::sin(x[0] * t + shift); };
  g = [inner = g](double t) { return t * inner(t); };
  return g(0) + g(x[2]) * g(x[3]);
}

inline double function_objects(const Vector& x) {
  std::vector<std::function<double(double)>> steps;
  steps.push_back(scaled_by(x[0]));
  steps.push_back(scaled_by(0.75));
  steps.emplace_back([x](double t) { return t + digest(x); });
  steps.emplace_back([&x](double t) { return std::sin(t * x[1]); });
  steps.emplace_back(std::bind(&Pair::sum, Pair{x[2], x[3]}, std::placeholders::_1)); // NOLINT(*-avoid-bind)
  steps.emplace_back(softplus);
  std::swap(steps[0], steps[3]);
  double t = x[4];
  for (const auto& step : steps) t = step(t);
  std::function<double(int)> power = [&](int n) { return n == 0 ? 1 : t * power(n - 1); };
  return power(3);
}
