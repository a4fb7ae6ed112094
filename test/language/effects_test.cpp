#include "differences.h"
#include "effects.sg.h"

namespace {

std::string take_journal() { return std::exchange(journal, {}).str(); }

template <class Grad, class Vjp> void expect_effects_once(double (*f)(const Vector&), Grad grad, Vjp vjp) {
  for (const Vector& x : points) {
    const Vector expected = central_differences(f, x, double_precision.step)[0];
    take_journal();
    f(x);
    const std::string effects = take_journal();
    ASSERT_FALSE(effects.empty());

    expect_close(grad(x).d_x, expected, double_precision.tolerance);
    EXPECT_EQ(take_journal(), effects);

    const auto recorded = vjp(x);
    for (int pullback = 0; pullback < 2; ++pullback)
      expect_close(recorded.pullback(1).d_x, expected, double_precision.tolerance);
    EXPECT_EQ(take_journal(), effects);
  }
}

} // namespace

TEST(Effects, LoggingRunsOnce) { expect_effects_once(logs, logs_grad, logs_vjp); }
TEST(Effects, MapsAndSetsChangeOnce) { expect_effects_once(looks_up, looks_up_grad, looks_up_vjp); }
TEST(Effects, RandomNumbersAreDrawnOnce) { expect_effects_once(draws, draws_grad, draws_vjp); }

TEST(Effects, TheCallersObjectsChangeOnce) {
  std::mt19937 engine, twin;
  std::vector<std::string> notes;
  int calls = 0;
  const auto g = uses_objects_grad({1, 2, 3}, engine, [&](int i) { return ++calls + 0.5 * i; }, notes);
  EXPECT_EQ(g.d_x, (Vector{1.0 * (twin() % 5), 2.5 * (twin() % 5), 4.0 * (twin() % 5)}));
  EXPECT_TRUE(engine == twin);
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(notes, (std::vector<std::string>{"term 0", "term 1", "term 2"}));
}

TEST(Effects, ACallbackMayChangeData) {
  Vector batch{0};
  EXPECT_EQ(refills_grad({1, 1, 1}, batch, [&] { ++batch[0]; }).d_x, (Vector{1, 2, 3}));
}

TEST(Effects, AConstantHandleMayWrite) { EXPECT_EQ(counts_through_a_handle_grad(3).d_x, 6); }

TEST(Effects, ExceptionsReachTheCaller) {
  EXPECT_THROW(validates_grad({1, 20, 3}), std::domain_error);
  EXPECT_THROW(validates_vjp({1, 2}), std::out_of_range);
  expect_close(validates_grad(points[0]).d_x, central_differences(validates, points[0], double_precision.step)[0],
               double_precision.tolerance);
}

TEST(Effects, DestructorsRunWhenAnExceptionPasses) {
  EXPECT_THROW(throws_in_scope_grad({1}), std::out_of_range);
  EXPECT_EQ(open_scopes, 0);
}

TEST(Effects, AnExceptionMayTakeWhatCanOnlyMove) {
  EXPECT_EQ(throws_what_moves_grad({2, 3}).d_x, (Vector{3, 2}));
  try {
    throws_what_moves_grad({-2, 3});
    FAIL();
  } catch (const BadRows& error) {
    EXPECT_EQ(error.rows, (std::vector{1, 1}));
    EXPECT_EQ(*error.code, 7);
  }
}

TEST(EffectsDeathTest, AssertionsStillFire) { EXPECT_DEATH(validates_grad({}), "x.empty"); }
