// Calls the generated functions of the programs whose seeds are its arguments, and prints what they give.
#include "driver.h"

#include "outcome.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include <unistd.h>

// GCC has no header for this.
extern "C" std::size_t __sanitizer_get_current_allocated_bytes(); // NOLINT(bugprone-reserved-identifier)

// A rank that yields while it waits gets the processor back only after every busy process has had a turn.
extern "C" int sched_yield() noexcept {
  const timespec pause{0, 20'000};
  return nanosleep(&pause, nullptr);
}

double weighed(const Result& result) { return sg::dot(result, weights_for(result, 1)); }

Result weights_for(Result value, double scale) {
  Vector numbers = sg::flatten(value);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = scale * weight(i);
  sg::unflatten(numbers, value);
  return value;
}

double dot(const Vector& x, const Reals& w, const Model& model, const Inputs& other) {
  return sg::dot(x, other.x) + sg::dot(w, other.w) + sg::dot(model.cells, other.model.cells) +
         sg::dot(model.lists, other.model.lists) + sg::dot(model.matrix, other.model.matrix);
}

namespace {

/// Each container is cut at other places, and some ranks get nothing.
Inputs inputs_at(const Point& point, Part part) {
  unsigned containers = 0;
  const auto my_part = [&]<class T>(const std::vector<T>& all, std::size_t width) {
    const std::size_t choice = point.seed / 4 + part + containers++, ranks = sg::ranks();
    const auto cut = [&](std::size_t rank) {
      const std::size_t even = point.size * rank / ranks;
      const std::size_t skewed = choice % 3 == 0 ? even * rank / ranks : rank == 0 ? 0 : point.size;
      return all.begin() + width * (choice % 3 == 1 ? even : skewed);
    };
    return std::vector<T>(cut(sg::rank()), cut(sg::rank() + 1));
  };
  const auto number = [&](std::size_t i) { return number_at(point, part, i); };
  return make_inputs(
      point.size, [&](const auto& elements) { return sg::from_local(my_part(elements, 1)); },
      [&](const Vector& numbers) { return sg::rows_from_local(my_part(numbers, 2), 2); }, number, number);
}

bool on_every_rank(bool holds) {
  return sg::ranks() == 1 ? holds : sg::min(sg::from_local(std::vector<int>{holds})) == 1;
}

struct Measured {
  Outcome outcome;
  double value = 0, tangent = 0, along = 0;
  long leaked = 0;
};

long bytes_in_use() {
  on_every_rank(true); // The runtime keeps a little from its last operation, so that is always the same one.
  const std::size_t on_device = sg::detail::device_traffic().bytes_in_use;
  return static_cast<long>(__sanitizer_get_current_allocated_bytes() + on_device);
}

/// Caches grow at first, so only memory that stays behind in each of many calls has leaked.
template <class Call> long bytes_leaked_by(const Call& call) {
  long least = 0, in_use = bytes_in_use();
  for (int repeat = 0; repeat < 8; ++repeat) {
    call();
    const long before = std::exchange(in_use, bytes_in_use());
    const long growth = in_use - before;
    if (on_every_rank(growth == 0)) return 0;
    least = repeat == 0 ? growth : std::min(least, growth);
  }
  return sg::max(sg::from_local(std::vector<long>{least, 0}));
}

void run(const Listed& program, const Point& point) {
  const Inputs tangent = inputs_at(point, tangents), direction = inputs_at(point, directions);
  // Each field is a function, and the field of the reference that it must match.
  const auto report = [&](const char* name, Mode* mode, bool has_tangent, const char* along) {
    if (!mode) return;
    Measured got;
    got.leaked = bytes_leaked_by([&] {
      // Made anew, so that a reference to one of them which is never dropped shows as a leak.
      const Inputs in = inputs_at(point, values);
      got.outcome = outcome_of([&] {
        const Derivative d = mode({in, tangent, point.n, point.trap, static_cast<int>(program.seed)});
        got.value = d.value;
        got.tangent = d.tangent;
        if (along) got.along = dot(d.d_x, d.d_w, d.d_model, direction);
      });
    });
    if (sg::rank() != 0) return;
    std::printf(" %s.thrown,%d,%d %s.value,%.17g", name, got.outcome.kind, got.outcome.site, name, got.value);
    if (has_tangent) std::printf(" %s.tangent,%.17g", name, got.tangent);
    if (along) std::printf(" %s.%s,%.17g", name, along, got.along);
    std::printf(" %s.leaked,%ld", name, got.leaked);
  };
  report("grad", program.entry.grad, false, "gradient");
  report("vjp", program.entry.vjp, false, "gradient");
  report("jvp", program.entry.jvp, true, nullptr);
  report("hvp", program.entry.hvp, true, "curvature");
}

} // namespace

int main(int argc, char** argv) {
  std::optional<sg::Context> context;
  // MPI takes long to start, and keeps memory that hides the leaks of one rank.
  if (std::getenv("WITH_CONTEXT")) context.emplace(argc, argv);
  const auto print = [](const std::string& text) {
    if (sg::rank() == 0) std::fputs(text.c_str(), stdout);
  };
  for (const char* seed : std::span(argv + 1, argv + argc)) {
    const Listed& program = *std::ranges::find(programs, std::stoul(seed), &Listed::seed);
    alarm(120);
    print(std::to_string(program.seed));
    std::fflush(stdout);
    for (const Point& point : points_for(program.seed)) {
      print(";");
      run(program, point);
    }
    print("\n");
  }
  std::fflush(stdout);
}
