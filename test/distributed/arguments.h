// Entry points whose arguments the ranks compare, or need not.
#pragma once

#include "arguments_library.h"

#include <shardgrad/shardgrad.h>

#include <chrono>
#include <forward_list>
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

struct Undefined;
template <class T> struct Box {
  T held;
};

struct Knots {
  double places[3] = {1, 2, 3}, weights[3] = {1, 1, 1};
  int count = 2;
  const double* begin() const { return places; }
  const double* end() const { return places + count; }
};

template <class T> class Stack {
public:
  int size() const { return count_; }
  const T& operator[](std::size_t i) const { return items_[i]; }
  void set(std::size_t i, T item) { items_[i] = item; }

private:
  std::array<T, 2> items_{};
  int count_ = 1;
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
  mutable int referent = 0; // which counts only through the reference
  const int& reference = referent;
  std::shared_ptr<Box<Undefined>> uninstantiated;
  Knots knots;
  Stack<int> stack;
  std::forward_list<int> list{1};
  __int128_t wide = 0;
  library::Scale scale{1};
  library::Handle handle{0};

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

SG_DIFFERENTIABLE inline double own_parts(double x, SG_CONST SG_LOCAL const std::vector<double>& mine) {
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

class Mixture {
public:
  Mixture(double scale, int shift)
      : latents(sg::shard(std::vector<double>(5, 2))), data(sg::shard(std::vector<double>(5, 3))), scale(scale),
        shift(shift) {}
  double sum() const { return scale + 100 * sg::sum(latents) + 10000 * sg::sum(data); }

  SG_DIFFERENTIABLE SG_WITH(self) double fit() const {
    return sg::map_reduce(sg::zip(latents, data), [this](double z, double y) { return scale * z * (y + shift); });
  }

private:
  sg::Sharded<double> latents;
  SG_CONST sg::Sharded<double> data;
  double scale;
  int shift;
};

inline double gain = 1;
inline int calls = 0, shown = 0;

struct Gained {
  double x;
  SG_CONST int tag;
};

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double gained(const Gained& p) {
  ++calls;
  if (shown > 100) throw std::domain_error("too many");
  return gain * p.x + sg::map_reduce(sg::range(4), [&](std::size_t) { return p.x; });
}

} // namespace arguments
