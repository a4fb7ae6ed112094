// A derivative may never be dropped silently.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

double elsewhere(double);

inline double helper(double x) {
  return elsewhere(x); // error: {'elsewhere' has no visible body}
}

SG_DIFFERENTIABLE inline double bodiless(double x) {
  const double allowed = helper(2);
  return allowed * helper(x); // note: {in 'helper', called from here}
}

inline double last_seen;

SG_DIFFERENTIABLE inline double stores_globally(double x) {
  last_seen = x; // error: {stored in a global}
  return x;
}

SG_DIFFERENTIABLE inline double reads_bits(double x) {
  return x * (std::bit_cast<std::uint64_t>(x) & 1); // error: {reads the bits}
}

SG_DIFFERENTIABLE inline double copies_bytes(double x) {
  std::uint64_t bits;
  std::memcpy(&bits, &x, sizeof bits); // error: {bits of a value that has a derivative}
  return x * bits;
}

inline double takes_data(SG_CONST double datum) { return datum; } // error: {reaches the SG_CONST parameter 'datum'}

SG_DIFFERENTIABLE inline double reaches_const_parameter(double x) {
  return takes_data(x); // note: {in 'takes_data', called from here}
}

struct Sample {
  SG_CONST double weight;
  double value;
};

SG_DIFFERENTIABLE inline double reaches_const_field(double x) {
  Sample sample{x, x}; // error: {reaches the SG_CONST field 'weight'}
  return sample.weight * sample.value;
}

SG_DIFFERENTIABLE inline double assigns_const_field(double x) {
  Sample sample{1, x};
  sample.weight = x; // error: {reaches the SG_CONST field 'weight'}
  return sample.weight;
}

SG_DIFFERENTIABLE inline double changes_parameter(std::vector<double>& w) {
  w[0] = 1; // error: {changes a differentiable parameter}
  return w[1];
}

struct Shape {
  virtual double area(double scale) const = 0;
};

SG_DIFFERENTIABLE inline double dispatches(double x, SG_CONST const Shape& shape) {
  return shape.area(x); // error: {virtual call of 'Shape::area'}
}

using Function = double (*)(double, char);

SG_DIFFERENTIABLE inline double calls_pointer(double x, SG_CONST Function f) {
  return f(x, 'a'); // error: {no function of its type is in sight}
}

struct Context {
  int steps;
  double rate;
  int seed;
};
double solve(void* context);

SG_DIFFERENTIABLE inline double erases_type(double x) {
  Context context{10, x, 0};
  solve(&context.steps);
  return solve(&context); // error: {'solve' has no visible body}
}

SG_DIFFERENTIABLE inline double keeps_erased_pointer(double x) {
  Context context{10, x, 0};
  void* erased = &context;
  return solve(erased); // error: {'solve' has no visible body}
}

double integrate(double end, const void* context);
SG_PULLBACK_OF(integrate) inline void integrate_pullback(double, const void*, const double& d_result, double& d_end) {
  d_end += d_result;
}

SG_DIFFERENTIABLE inline double erases_type_for_rule(double x) {
  const Context context{10, x, 0};
  return integrate(x, &context); // error: {reaches a rule through void*}
}

SG_DIFFERENTIABLE inline double copies_part(double x) {
  Context from{10, x, 0}, to{};
  std::memcpy(&to, &from, offsetof(Context, seed)); // error: {bits of a value that has a derivative}
  return to.rate;
}

template <class Model> struct Evaluates {
  double evaluate() const;
};
struct Decay : Evaluates<Decay> {
  int steps;
  double rate;
};

SG_DIFFERENTIABLE inline double calls_base(double x) {
  return Decay{{}, 10, x}.evaluate(); // error: {could cast the base class}
}

SG_DIFFERENTIABLE inline double remembers(double x) {
  static const double first = x; // error: {stored in a global, a static}
  return x * first;
}

SG_DIFFERENTIABLE inline double flips_sign(double x) {
  union {
    double real;
    std::uint32_t halves[2];
  } both{x};
  both.halves[1] ^= 1U << 31; // error: {may read the bits}
  return both.real;
}

inline long first_word(const void* bytes) { return *static_cast<const long*>(bytes); } // error: {cast reads the bits}

SG_DIFFERENTIABLE inline double erases_and_reads_bits(double x) {
  return x * first_word(&x); // note: {in 'first_word'}
}

SG_DIFFERENTIABLE inline double throws_and_reads(double x) {
  try {
    throw x * x; // error: {put in an exception that may be caught}
  } catch (const double square) {
    return square;
  }
}

void fill(double* values);
void run_again();

SG_DIFFERENTIABLE inline double clears_only_a_part(double x, std::size_t n) {
  std::vector<double> work(n, x);
  for (std::size_t i = 1; i < n; ++i) work[i] = 0;
  fill(work.data()); // error: {'fill' has no visible body}
  return work[0];
}

SG_DIFFERENTIABLE inline double keeps_it_for_the_next_round(double x) {
  double work[2]{};
  for (int round = 0; round < 50; ++round) {
    fill(work); // error: {'fill' has no visible body}
    work[1] *= x;
  }
  return work[1];
}

SG_DIFFERENTIABLE inline double lends_for_good(double x) {
  double work[2];
  fill(work); // note: {handed over here}
  work[0] = x;
  run_again(); // error: {a pointer that an earlier call kept}
  return work[1];
}

void visit(double (*callback)(double));

SG_DIFFERENTIABLE inline double hands_over_a_lambda(double x) {
  visit([](double t) { return t; }); // error: {cannot be given a lambda}
  return x;
}

[[gnu::weak]] double replaceable(double x) { return x; }

SG_DIFFERENTIABLE inline double through_a_weak_default(double x) {
  return replaceable(x); // error: {'replaceable' is weak}
}

SG_DIFFERENTIABLE inline double bits_by_way_of_bytes(double x) {
  const char* bytes = reinterpret_cast<const char*>(&x); // error: {this cast reads the bits}
  return static_cast<double>(*reinterpret_cast<const std::int64_t*>(bytes));
}


