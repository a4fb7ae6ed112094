// Evaluates programs and prints the results: from the generated functions, or under REFERENCE from dual numbers.
#pragma once

#include "vocabulary.h"

#include <cstdio>
#include <cstdlib>
#include <random>

#include <sys/wait.h>
#include <unistd.h>

/// `x`, and then `a`.
constexpr int input_count = 13;
constexpr int columns = 4;

struct Inputs {
  std::vector<double> values, tangents, cells;
  int n;

  explicit Inputs(unsigned seed) {
    std::mt19937 engine(seed);
    const auto numbers = [&](std::size_t count) {
      std::vector<double> result(count);
      for (double& number : result) number = engine() * 0x1p-32 * 3 - 1.5;
      return result;
    };
    values = numbers(input_count);
    tangents = numbers(input_count);
    cells = numbers((20 + engine() % 51) * columns);
    n = 2 + engine() % 3;
  }
};

inline void print(const char* name, std::vector<double> numbers) {
  std::printf(" %s", name);
  for (const double number : numbers) std::printf(",%.17g", number);
}

inline void print_and_reset_effects(const char* name) {
  print(name, {static_cast<double>(std::hash<std::string>()(journal) % 1000003), static_cast<double>(draws)});
  journal.clear();
  draws = 0;
}

#ifdef REFERENCE

template <class Entry> void evaluate(Entry entry, int program, const Inputs& inputs) {
  const sg::Rows<double> data{inputs.cells, columns};
  dual::is_fragile = false;
  Real result;
  std::vector<double> gradient, curvature;
  for (int along = 0; along < input_count; ++along) {
    Vector x;
    for (int i = 0; i < input_count; ++i) x.push_back({{inputs.values[i], inputs.tangents[i]}, i == along ? 1.0 : 0.0});
    journal.clear();
    draws = 0;
    result = entry(Vector(x.begin(), x.end() - 1), x.back(), data, inputs.n, program);
    gradient.push_back(result.slope.value);
    curvature.push_back(result.slope.slope);
  }
  print("fragile", {static_cast<double>(dual::is_fragile)});
  print("value", {result.value.value});
  print("gradient", gradient);
  print("tangent", {result.value.slope});
  print("curvature", curvature);
  print_and_reset_effects("effects");
}

#else

inline std::vector<double> joined(std::vector<double> x, double a) {
  x.push_back(a);
  return x;
}

/// Each name is a function, and the field of the reference that it must match.
template <class Entry> void evaluate(Entry entry, int program, const Inputs& inputs) {
  const sg::Rows<double> data = sg::rows_from_local(inputs.cells, columns);
  const Vector x(inputs.values.begin(), inputs.values.end() - 1);
  const double a = inputs.values.back();

  const auto g = entry.grad(x, a, data, inputs.n, program);
  print("grad.value", {g.value});
  print("grad.gradient", joined(g.d_x, g.d_a));
  print_and_reset_effects("grad.effects");

  const auto recorded = entry.vjp(x, a, data, inputs.n, program);
  recorded.pullback(-2.5);
  const auto second_pullback = recorded.pullback(1);
  print("vjp.value", {recorded.value});
  print("vjp.gradient", joined(second_pullback.d_x, second_pullback.d_a));
  print_and_reset_effects("vjp.effects");

#ifdef SECOND_ORDER
  const Vector d_x(inputs.tangents.begin(), inputs.tangents.end() - 1);
  // The dot-product identity: this is what the jvp must give too.
  print("vjp.tangent", {sg::dot(joined(second_pullback.d_x, second_pullback.d_a), inputs.tangents)});
  const auto j = entry.jvp(x, a, data, inputs.n, program, d_x, inputs.tangents.back());
  print("jvp.value", {j.value});
  print("jvp.tangent", {j.d_value});
  print_and_reset_effects("jvp.effects");

  const auto h = entry.hvp(x, a, data, inputs.n, program, d_x, inputs.tangents.back());
  print("hvp.value", {h.value});
  print("hvp.gradient", joined(h.d_x, h.d_a));
  print("hvp.curvature", joined(h.h_x, h.h_a));
  print_and_reset_effects("hvp.effects");
#endif
}

template <class Grad, class Vjp, class Jvp = int, class Hvp = int> struct Derivatives {
  Grad grad;
  Vjp vjp;
  Jvp jvp{};
  Hvp hvp{};
};

#endif

#if defined(REFERENCE)
#define FUNCTIONS(f) f
#elif defined(SECOND_ORDER)
#define FUNCTIONS(f)                                                                                                   \
  Derivatives { f##_grad, f##_vjp, f##_jvp, f##_hvp }
#else
#define FUNCTIONS(f)                                                                                                   \
  Derivatives { f##_grad, f##_vjp }
#endif

/// Prints one line for the program, with three points separated by semicolons. A crash or a hang ends only that line.
template <class Entry> void run(Entry entry, int program, unsigned seed) {
  if (fork() == 0) {
    alarm(60);
    for (unsigned point = 0; point < 3; ++point) {
      if (point > 0) std::printf(";");
      evaluate(entry, program, Inputs(3 * seed + point));
    }
    std::exit(0);
  }
  int status = 0;
  wait(&status);
  std::printf(status == 0 ? "\n" : " crashed\n");
  std::fflush(stdout);
}
