// Prints the best time of each derivative, and a norm to compare with that from peers.py.
#include "../timing.h"
#include "models.sg.h"

#include <sys/resource.h>

namespace {

using namespace higher;

Reals wave(std::size_t n, double middle, double height) {
  Reals values(n);
  for (std::size_t i = 0; i < n; ++i)
    values[i] = middle + height * std::sin(0.001 * static_cast<double>(i * i) + static_cast<double>(i));
  return values;
}

template <class F> double best_milliseconds(int runs, F call) {
  double best = HUGE_VAL;
  for (int run = 0; run < runs; ++run) best = std::min(best, seconds_per_call(1, call));
  return 1e3 * best;
}

double norm(const Reals& x) { return std::sqrt(sg::dot(x, x)); }

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

} // namespace

int main() {
  Reals gradient;
  const Reals absorption = wave(cells, 0.004, 0.002), source = wave(cells, 1, 1);
  const double before = peak_megabytes();
  double time = best_milliseconds(5, [&] { gradient = steady_state_grad(absorption, source).d_absorption; });
  std::printf("steady state: %.1f ms, %.0f MB, norm %.9g\n", time, peak_megabytes() - before, norm(gradient));

  const auto rows_of = [](std::size_t n, std::size_t cols, double height) {
    return sg::rows_from_local(wave(n * cols, 0, height), cols);
  };
  const auto positions = rows_of(256, 3 * atoms, 2), forces = rows_of(256, 3 * atoms, 1);
  const Reals network = wave(3 * hidden, 0.1, 0.5);
  time = best_milliseconds(30, [&] { gradient = force_error_grad(network, positions, forces).d_w; });
  std::printf("force matching: %.2f ms, norm %.9g\n", time, norm(gradient));

  const Reals rates = wave(28, 1, 0.5);
  const double plain = best_milliseconds(100, [&] { gradient = kinetics(rates); });
  time = best_milliseconds(30, [&] { gradient = kinetics_jacobian(rates).value; });
  std::printf("Jacobian: %.2f ms, or %.1f plain calls\n", time, time / plain);

  const auto X = rows_of(100'000, 30, 1);
  const Reals w = wave(30, 0, 0.3);
  const double summed = best_milliseconds(30, [&] { gradient = logistic_grad(w, X).d_w; });
  time = best_milliseconds(5, [&] { gradient = logistic_hessian(w, X).d_w; });
  std::printf("Hessian: %.1f ms, or %.1f gradients\n", time, time / summed);
  time = best_milliseconds(5, [&] { gradient[0] = losses_jacobian(w, X).J_w.local()[0]; });
  std::printf("a gradient for each row: %.1f ms, or %.1f gradients\n", time, time / summed);
  time = best_milliseconds(5, [&] { gradient[0] = row_gradients(w, X).local()[0]; });
  std::printf("the same with sg::grad: %.1f ms, or %.1f gradients\n", time, time / summed);
}
