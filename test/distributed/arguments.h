// Entry points whose arguments the ranks compare, or need not.
#pragma once

#include <shardgrad/shardgrad.h>

#include <chrono>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace arguments {

namespace sg = shardgrad;

struct Base {
  int inherited = 1;
};

class Settings : Base {
public:
  std::string name = "model";
  unsigned level : 3 = 2;
  struct {
    char tag = 'a';
    double rate = 0.5;
  } unnamed;
  std::mt19937 engine;
  std::shared_ptr<Settings> next;
  const int* address = &inherited;
  mutable int calls = 0;
  SG_LOCAL int own = 0;

  void set_inherited(int value) { inherited = value; }
  void set_hidden(double value) { hidden_ = {{value}}; }

private:
  struct Hidden {
    double value;
  };
  std::vector<Hidden> hidden_{{1}};
};

SG_DIFFERENTIABLE SG_WITH(jvp) inline double scaled(double x, std::size_t n, SG_CONST const Settings& settings) {
  if (n == 0) return x;
  if (n > 100) throw std::domain_error("too many");
  return sg::map_reduce(sg::range(n), [&](std::size_t) { return x * x * settings.unnamed.rate; });
}

SG_DIFFERENTIABLE inline double cubed(double x) {
  return sg::map_reduce(sg::range(4), [&](std::size_t) { return x * x * x; });
}

namespace other {
SG_DIFFERENTIABLE inline double cubed(double x) {
  return sg::map_reduce(sg::range(4), [&](std::size_t) { return x * x * x; });
}
} // namespace other

SG_DIFFERENTIABLE inline double alone(double x, SG_CONST const std::vector<double>& data) {
  return x * x * sg::dot(data, data);
}

SG_DIFFERENTIABLE inline double own_parts(double x, SG_LOCAL const std::vector<double>& mine) {
  if (mine.empty()) throw std::domain_error("no data");
  return sg::map_reduce(sg::from_local(mine), [&](double value) { return x * value; });
}

SG_DIFFERENTIABLE inline double own_weights(double x, SG_LOCAL double weight) {
  const auto start = std::chrono::steady_clock::now();
  const auto terms = sg::map(sg::range(sg::ranks()), [&](std::size_t) {
    return std::chrono::steady_clock::now() < start ? 0 : x * x * weight;
  });
  return sg::sum(terms) + sg::max(terms);
}

} // namespace arguments
