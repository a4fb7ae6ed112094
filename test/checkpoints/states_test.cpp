#include "states.sg.h"

#include "differences.h"
#include "peak_memory.h"

#include <atomic>

namespace {
std::atomic<int> visits = 0;
}

double next_kick() { return std::uniform_real_distribution<double>()(world.engine); }
void visit(std::size_t /*element*/) { ++visits; }

namespace {

const Vector direction{0.3, 1, -2};

Vector ramp(std::size_t size) {
  Vector values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = 0.5 + 0.4 * std::sin(static_cast<double>(i));
  return values;
}

void reset_world(std::size_t size) {
  world = {};
  world.gains = Vector(size, 0.99);
  visits = 0;
}

TEST(ShardedState, HasTheRightGradient) { expect_right_on_any_budget(sharded_state, sharded_state_vjp); }

TEST(ShardedState, HasTheRightTangentAndProduct) {
  const Vector gradient = differences([](const Vector& x) { return sharded_state(x, 8, 0); });
  expect_near({sharded_state_jvp(point, 8, 2, direction).d_value}, {sg::dot(gradient, direction)});
  const auto product = sharded_state_hvp(point, 8, 2, direction);
  expect_near(product.d_x, gradient);
  expect_near(product.h_x,
              differences([](const Vector& x) { return sg::dot(sharded_state_grad(x, 8, 50).d_x, direction); }));
}

TEST(ShardedState, TakesBoundedMemory) {
  const Vector x = ramp(cells);
  expect_bounded([&](int steps) { sharded_state_grad(x, steps, 4); });
  expect_bounded([&](int steps) { sharded_state_jvp(x, steps, 4, x); });
  expect_bounded([&](int steps) { sharded_state_hvp(x, steps, 4, x); });
}

TEST(FixedData, IsReadAgainOrRecorded) {
  const Samples samples{sg::shard(ramp(5)), direction};
  const auto ys = sg::shard(Vector{1, 0, -1, 2, 0.5});
  on_any_budget([&](const Vector& x, int steps, int) { return descent(x, steps, 0, ys, samples); },
                [&](int steps, int budget, const Vector& want) {
                  expect_near(descent_grad(point, steps, budget, ys, samples).d_x, want);

                  Vector borrowed(ys.local().begin(), ys.local().end());
                  Samples fleeting{sg::shard(ramp(5)), direction};
                  const auto forward = descent_vjp(point, steps, budget, sg::borrow(borrowed), fleeting);
                  std::ranges::fill(borrowed, 9);
                  fleeting = {sg::shard(Vector(5)), Vector(3)};
                  expect_near(forward.pullback(1).d_x, want);
                  expect_near(forward.pullback(1).d_x, want);
                });
}

TEST(FixedData, TakesBoundedMemory) {
  const Vector x = ramp(cells);
  const Samples samples{sg::shard(x), x};
  expect_bounded([&](int steps) { descent_grad(x, steps, 4, samples.values, samples); });
  expect_bounded([&](int steps) { descent_vjp(x, steps, 4, samples.values, samples).pullback(1); });
}

TEST(FixedData, IsRefusedWhereAPullbackCannotKeepIt) {
  const Vector borrowed = ramp(4);
  const Samples samples{sg::borrow(borrowed), direction};
  EXPECT_THROW(descent_vjp(point, 3, 2, sg::from_local(borrowed), samples), std::logic_error);
}

TEST(VectorsWithinObjects, MayBecomeTheResult) {
  on_any_budget([](const Vector& x, int steps, int) { return sg::dot(vectors_within_objects(x, steps, 0), direction); },
                [](int steps, int budget, const Vector& want) {
                  const auto forward = vectors_within_objects_vjp(point, steps, budget);
                  expect_near(forward.pullback(direction).d_x, want);
                  expect_near(forward.pullback(direction).d_x, want);
                  expect_near(forward.value, vectors_within_objects(point, steps, 0));
                });
  const Vector x = ramp(cells);
  expect_bounded([&](int steps) { vectors_within_objects_vjp(x, steps, 4).pullback(x); });
}

TEST(Calls, OfRulesAndOfRecursiveFunctions) {
  expect_right_on_any_budget(with_calls, with_calls_vjp);
  expect_bounded([x = ramp(cells)](int steps) { with_calls_grad(x, steps, 4); });
}

TEST(Effects, RunOnce) {
  const auto ys = sg::shard(ramp(4));
  const auto plain = [&](const Vector& x, int steps, int) {
    reset_world(x.size());
    return with_effects(x, steps, 0, ys);
  };
  const auto trace = [] { return std::tuple(world.steps, world.log.str(), world.engine(), visits.load()); };
  on_any_budget(plain, [&](int steps, int budget, const Vector& want) {
    plain(point, steps, 0);
    const auto effects = trace();
    reset_world(point.size());
    expect_near(with_effects_grad(point, steps, budget, ys).d_x, want);
    EXPECT_EQ(trace(), effects);

    reset_world(point.size());
    expect_near(with_effects_hvp(point, steps, budget, ys, direction).d_x, want);
    EXPECT_EQ(trace(), effects);

    reset_world(point.size());
    const auto forward = with_effects_vjp(point, steps, budget, ys);
    world.gains = {};
    expect_near(forward.pullback(1).d_x, want);
    EXPECT_EQ(trace(), effects);
  });
}

TEST(Effects, TakeBoundedMemoryBesideTheirResults) {
  const auto ys = sg::shard(ramp(4));
  reset_world(cells);
  expect_bounded([&, x = ramp(cells)](int steps) { with_effects_grad(x, steps, 4, ys); });
}

TEST(WithinTasks, RecordsWhatTheyCapture) { expect_right_on_any_budget(within_tasks, within_tasks_vjp); }

TEST(InResults, SavesEveryStep) { expect_right_on_any_budget(in_results, in_results_vjp); }

TEST(Stencil, IsRightWhetherOrNotItsArraysOverlap) {
  for (const std::size_t size : {9, 40, 270})
    for (const bool in_place : {false, true}) {
      const Vector x = ramp(size), want = differences([&](const Vector& y) { return stencil(y, 5, 0, in_place); }, x);
      expect_near(stencil_grad(x, 5, 0, in_place).d_x, want);
      expect_near({stencil_jvp(x, 5, 0, in_place, x).d_value}, {sg::dot(want, x)});
      const auto along_x = [&](double step) {
        Vector moved = x;
        sg::axpy(step, x, moved);
        return stencil_grad(moved, 5, 0, in_place).d_x;
      };
      Vector product(size);
      sg::axpy(5e5, along_x(1e-6), product);
      sg::axpy(-5e5, along_x(-1e-6), product);
      expect_near(stencil_hvp(x, 5, 0, in_place, x).h_x, product);
    }
}

TEST(Stencil, TakesBoundedMemory) {
  const Vector x = ramp(cells);
  expect_bounded([&](int steps) { stencil_grad(x, steps, 4, false); });
  expect_bounded([&](int steps) { stencil_hvp(x, steps, 4, false, x); });
}

} // namespace
