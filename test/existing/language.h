// Exceptions, goto, unions, malloc and the rest.
#pragma once

#include "../language/common.h"

#include <cstdlib>
#include <cstring>
#include <exception>

#include <stdexcept>
#include <string>

struct AddsOnExit {
  double &total, amount;
  ~AddsOnExit() { total += amount * total; }
};

struct TooLarge : std::runtime_error {
  int step;
  explicit TooLarge(int step) : std::runtime_error("too large"), step(step) {}
};

inline double checked_growth(Vector& history, double& total, double rate, int steps) {
  const AddsOnExit adds{total, 0.1 * rate};
  for (int step = 0; step < steps; ++step) {
    history.push_back(history.back() * (1 + rate * rate));
    if (std::abs(history.back()) > 3) throw TooLarge(step);
  }
  return history.at(steps + (rate > 0 ? 0 : 50));
}

inline double exceptions(const Vector& x) {
  double total = x[0];
  for (const double rate : x) {
    Vector history{x[1]};
    try {
      try {
        total += checked_growth(history, total, rate, 2);
        if (total > 6) break;
      } catch (const TooLarge& error) {
        total += error.step * history.back();
        if (error.step == 0) throw;
        continue;
      }
      if (rate > 0.9) throw 2;
    } catch (const int code) {
      total /= code;
    } catch (const std::out_of_range&) {
      total = std::sin(total) * digest(history);
    } catch (...) {
      total *= rate;
    }
  }
  return total;
}

struct RollsBack {
  double &value, old;
  ~RollsBack() {
    if (std::uncaught_exceptions() > 0) value = old;
  }
};

inline int code_of_current() {
  try {
    throw;
  } catch (const TooLarge& error) {
    return error.step;
  } catch (...) {
    return 7;
  }
}

inline double the_current_exception(const Vector& x) {
  double total = x[0];
  for (const double v : x) {
    try {
      const RollsBack guard{total, total};
      total *= v;
      if (v > 1) throw TooLarge(3);
      if (v < 0) Vector().reserve(x.max_size() + 1);
    } catch (...) {
      total = std::sin(total) * code_of_current() + (std::current_exception() ? v : 0);
    }
  }
  return std::current_exception() || std::uncaught_exceptions() > 0 ? 0 : total;
}

inline double jumps(const Vector& x) {
  double total = x[0];
  int round = 0;
again:
  for (const double a : x)
    for (const double b : x) {
      const Vector both{a, b};
      if (a * b > 1.7) goto next;
      if (b < -1) goto skip;
      total += 0.1 * digest(both);
    skip:;
    }
  total *= 3;
next:
  total = std::sin(total);
  if (round == 0 && total > 0) goto last;
  total *= x[1];
last:
  if (++round < 3) goto again;
  return total;
}

struct Number {
  bool is_real;
  union {
    double real;
    long whole;
  };
};

union Point {
  double coordinates[3];
  struct {
    double x, y, z;
  } named;
};

inline double unions(const Vector& x) {
  std::vector<Number> numbers;
  for (const double v : x) {
    Number n{};
    n.is_real = v > 0;
    if (n.is_real) n.real = v;
    else n.whole = 2;
    numbers.push_back(n);
  }
  Point p{{1, 2, 3}};
  p.named.y = x[1];
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    Number& n = numbers[i];
    if (!n.is_real) n.whole += 1;
    p.coordinates[i % 3] *= n.is_real ? n.real : static_cast<double>(n.whole);
  }
  const Point copy = p;
  return copy.named.x + copy.named.y * copy.named.z;
}

// NOLINTBEGIN(*-no-malloc)
struct Link {
  Link* next;
  int count;
  double value;
};

inline void* checked_malloc(std::size_t bytes) {
  void* memory = std::malloc(bytes);
  if (!memory) std::abort();
  return memory;
}

inline double c_memory(const Vector& x) {
  auto** rows = static_cast<double**>(std::malloc(2 * sizeof(double*)));
  for (int i = 0; i < 2; ++i) rows[i] = static_cast<double*>(std::calloc(x.size(), sizeof(double)));
  std::memcpy(rows[0], x.data(), x.size() * sizeof(double));
  Link* head = nullptr;
  for (std::size_t i = 0; i < x.size(); ++i) {
    rows[1][i / 2] += rows[0][i] * x[0];
    auto* link = static_cast<Link*>(checked_malloc(sizeof(Link)));
    *link = {head, static_cast<int>(i), rows[1][i / 2]};
    head = link;
  }
  struct Triple {
    double a, b, c;
  };
  double total = reinterpret_cast<const Triple*>(rows[0])[1].b;
  while (head) {
    total = std::sin(total) + head->count * head->value;
    std::free(std::exchange(head, head->next));
  }
  for (int i = 0; i < 2; ++i) std::free(reinterpret_cast<char*>(rows[i]));
  std::free(static_cast<void*>(rows));
  return total;
}
// NOLINTEND(*-no-malloc)

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wvla"
inline double variable_length_arrays(const Vector& x) {
  const std::size_t n = x.size(), m = x[0] > 0 ? 2 : 3;
  if (n == 0) return 0;
  double products[n][m];
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < m; ++j) products[i][j] = x[i] * x[j];
  if (x[1] > 5) return 1;
  return digest(std::span(products[n - 1], sizeof products[0] / sizeof(double))) * products[1][m - 1];
}
#pragma GCC diagnostic pop

// In doubles, the small terms would be lost.
inline double long_doubles(const Vector& x) {
  long double total = 1e9L + 0.1L;
  std::vector<long double> terms(x.begin(), x.end());
  for (const long double term : terms) total += std::exp(term) * std::sqrt(1 + term * term);
  return static_cast<double>((total - 1e9L) * std::exp(1000.0L + x[0]) / std::exp(1000.0L));
}

inline int& calls_seen() {
  static int calls = 0;
  return calls;
}

inline double interpolate(double t, std::size_t size) {
  static const Vector table = [size] {
    Vector values(size);
    std::iota(values.begin(), values.end(), 1);
    return values;
  }();
  static std::string last;
  last = "interpolated";
  ++calls_seen();
  return table[1] * t + table[2] * t * t * static_cast<double>(last.size());
}

inline auto& units() {
  static std::string name = "metres";
  return name;
}

// It has to be lowered, since it is given a derivative.
inline auto& units_of(double& t) {
  static std::string name = "feet";
  t *= t;
  return t > 0 ? name : units();
}

class Amplifier {
public:
  static double apply(double t) { return gain * t; }

private:
  static inline double gain = 3;
};

inline double static_locals(const Vector& x) {
  double t = x[3];
  const auto letters = static_cast<double>(units_of(t).size());
  return (interpolate(x[0], x.size()) + interpolate(x[1], 0)) * Amplifier::apply(x[2]) + letters * t;
}
