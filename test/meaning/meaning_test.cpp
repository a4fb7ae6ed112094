// Generated code computes what the plain function does, as the real compiler builds it.
#include <gtest/gtest.h>

// After GoogleTest, which the model's macros would break.
#include "models.sg.h"

int model::misalignment(const void* address, std::size_t alignment) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % alignment);
}

namespace {

using namespace model;

void expect_same_as_plain(int which) {
  const Vector x{0.7, -1.3};
  const auto g = entry_grad(x, which);
  EXPECT_NEAR(g.value, entry(x, which), 1e-12);
  for (std::size_t k = 0; k < x.size(); ++k) {
    Vector up = x, down = x;
    up[k] += 1e-6;
    down[k] -= 1e-6;
    EXPECT_NEAR(g.d_x[k], (entry(up, which) - entry(down, which)) / 2e-6, 1e-6 * (1 + std::abs(g.d_x[k])));
  }
}

TEST(Meaning, NamesAndMacrosOfTheUser) {
  expect_same_as_plain(0);
  EXPECT_EQ(N, 3);
}
TEST(Meaning, OverAlignedObjects) { expect_same_as_plain(1); }
TEST(Meaning, ContainersThatStartAsData) { expect_same_as_plain(2); }
TEST(Meaning, OrderOfArguments) { expect_same_as_plain(3); }
TEST(Meaning, CapacityOfAVector) { expect_same_as_plain(4); }
TEST(Meaning, OpenMPLoops) { expect_same_as_plain(5); }

TEST(Meaning, BytesThatEndWithinAnObject) {
  expect_same_as_plain(32);
  EXPECT_THROW(entry_grad({1, 2}, 36), std::invalid_argument);
}

TEST(Rules, EffectsRunOnceInACheckpointedLoop) {
  const auto g = rule_with_effects_grad(1);
  EXPECT_EQ(rule_calls, 5);
  EXPECT_EQ(g.value, 1 + 4 + 9 + 16 + 25);
  EXPECT_EQ(g.d_x, 2 * (1 + 2 + 3 + 4 + 5));
}

TEST(Rules, APullbackSeesTheWholeObject) {
  struct Unseen : Link {
    double value(double x) const override { return 7 * x; }
    double slope(double /*x*/) const override { return 7; }
  };
  EXPECT_EQ(linked_grad(2, Power(3)).d_x, 12 + 4);
  EXPECT_EQ(linked_grad(2, Unseen()).d_x, 7 + 4);
  const auto later = linked_vjp(2, *std::make_unique<Power>(3));
  EXPECT_EQ(later.pullback(1).d_x, 12 + 4);
  EXPECT_THROW(linked_vjp(2, Unseen()), std::logic_error);
}

TEST(Rules, APullbackReadsThroughAPointerOnlyWhileThatLasts) {
  const double by = 3;
  EXPECT_EQ(through_pointers_grad(2, &by).d_x, 15);
  EXPECT_THROW(through_pointers_vjp(2, &by), std::logic_error);
}

TEST(Arguments, MayNotChangeByAnotherWayToThem) {
  Vector x{1, 2}, log{1, 2};
  EXPECT_EQ(logged_grad(x, log).d_x, (Vector{2, 0}));
  EXPECT_THROW(logged_grad(x, x), std::invalid_argument);
  EXPECT_THROW(logged_vjp(x = {1, 2}, x), std::invalid_argument);
  EXPECT_THROW(logged_jvp(x = {1, 2}, x, log), std::invalid_argument);
  EXPECT_EQ(published_grad(x = {3, 2}, latest = {1, 2}).d_own, (Vector{6, 0}));
  EXPECT_THROW(published_grad(latest = {1, 2}, x), std::invalid_argument);
}

} // namespace
