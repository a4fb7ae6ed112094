#include "reference.h"

#include "inputs.h"
#include "outcome.h"

namespace {

Real weighed(Real number) { return number; }

Real weighed(Result result) {
  Real total = result.total;
  std::size_t index = 0;
  const auto add = [&](auto& xs) {
    sg::each_pair(xs, xs, [&]<class Number>(const Number& number, const Number&) {
      if constexpr (std::is_class_v<Number>) total += weight(++index) * number;
    });
  };
  add(result.reals);
  add(result.cells);
  add(result.lists);
  add(result.matrix);
  return total;
}

} // namespace

template <class R> void run(Program<R>* program, unsigned seed) {
  std::printf("%u", seed);
  for (const Point& point : points_for(seed)) {
    const Inputs in = make_inputs(
        point.size, [](const auto& elements) { return sg::shard(elements); },
        [](const Vector& numbers) { return Matrix{numbers, 2}; },
        [&](std::size_t i) {
          return Real({number_at(point, values, i), number_at(point, tangents, i)}, number_at(point, directions, i));
        },
        [&](std::size_t i) { return number_at(point, values, i); });
    dual::is_fragile = false;
    Real result;
    const Outcome outcome =
        outcome_of([&] { result = weighed(program(in.x, in.w, in.model, in.d, in.data, point.n, point.trap)); });
    std::printf("; fragile,%d leaked,0 thrown,%d,%d value,%.17g tangent,%.17g gradient,%.17g curvature,%.17g",
                dual::is_fragile, outcome.kind, outcome.site, result.value.value, result.value.slope,
                result.slope.value, result.slope.slope);
  }
  std::printf("\n");
}

template void run(Program<Real>*, unsigned);
template void run(Program<Result>*, unsigned);
