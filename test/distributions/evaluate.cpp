// Reads lines of a function's name and its arguments, each as a length and that many numbers. For each it prints the
// exception, or else the plain value, the value and gradient of `grad`, and for each number its `jvp` and `hvp`.
#include "functions.sg.h"

#include <cstdio>
#include <iostream>
#include <map>
#include <sstream>

namespace {

void print(const std::vector<double>& numbers) {
  for (const double number : numbers) std::printf(" %.17g", number);
}

void print_derivatives(Function function, const std::vector<double>& x, const Starts& starts) {
  const auto reverse = evaluate_grad(function, x, starts);
  print({call<true>(function, x, starts), reverse.value});
  print(reverse.d_x);
  for (std::size_t i = 0; i < x.size(); ++i) {
    std::vector<double> direction(x.size());
    direction[i] = 1;
    print({evaluate_jvp(function, x, starts, direction).d_value});
    print(evaluate_hvp(function, x, starts, direction).h_x);
  }
}

// What the entry point does not reach: other types of sequence, matrix and number.
std::vector<double> other_types() {
  struct Indexed {
    int rows() const { return 2; }
    int cols() const { return 2; }
    float operator()(std::size_t i, std::size_t j) const { return i < j ? 0 : 2 - 1.5F * i + 0.25F * j; }
  };
  const std::array<float, 2> y{1, -2};
  const int mu[] = {0, 1};
  const std::vector<std::vector<double>> rows{{2, 0}, {0.5, 0.75}};
  return {sg::multi_normal_cholesky_lpdf(y, mu, rows), sg::multi_normal_cholesky_lpdf(y, mu, Indexed()),
          sg::multi_normal_cholesky_lpdf({1, -2}, {0, 1}, {2, 0, 0.5, 0.75}), sg::poisson_lccdf(mu, 2),
          sg::categorical_lpmf(2U, std::array{0.1F, 0.6F, 0.3F})};
}

void answer(const std::string& line) {
#define NAMED(name, call) {#name, Function::name},
#define NAMED_TAILS(family, ...) NAMED(family##_lcdf, ) NAMED(family##_lccdf, )
  static const std::map<std::string, Function> functions{FUNCTIONS(NAMED)};
  std::istringstream words(line);
  std::string name, word;
  words >> name;
  std::vector<double> x;
  Starts starts{};
  for (std::size_t k = 1; k < starts.size(); ++k) {
    std::size_t length = 0;
    for (words >> length; length > 0 && words >> word; --length) x.push_back(std::stod(word));
    starts[k] = x.size();
  }
  if (name == "other_types") {
    print(other_types());
  } else if (name == "in_tiles") {
    const auto result = in_tiles_grad(x);
    print({result.value});
    print(result.d_x);
  } else {
    print_derivatives(functions.at(name), x, starts);
  }
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv);
  for (std::string line; std::getline(std::cin, line); std::puts("")) {
    try {
      answer(line);
    } catch (const std::domain_error& error) {
      std::printf("domain_error %s", error.what());
    } catch (const std::invalid_argument& error) {
      std::printf("invalid_argument %s", error.what());
    }
  }
}
