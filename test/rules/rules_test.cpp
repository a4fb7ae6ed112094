#include "../language/differences.h"
#include "../runtime/modes.h"
#include "models.sg.h"

namespace {

void expect_all_modes(double (*f)(const Vector&), auto grad, auto vjp, auto jvp, auto hvp) {
  const Vector direction{0.3, -0.2, 0.5, 0.1, 0.7, -0.4};
  const auto along = [&](const Vector& row) { return sg::dot(row, direction); };
  for (const Vector& x : points) {
    const Vector expected = central_differences(f, x, 1e-6)[0];
    const auto gradient = grad(x);
    EXPECT_NEAR(gradient.value, f(x), 1e-10);
    expect_close(gradient.d_x, expected, 1e-5);
    const auto recorded = vjp(x);
    recorded.pullback(3);
    expect_close(recorded.pullback(1).d_x, gradient.d_x, 1e-12);
    expect_close({jvp(x, direction).d_value}, {along(gradient.d_x)}, 1e-10);
    Vector product;
    std::ranges::transform(central_differences([&](const Vector& at) { return grad(at).d_x; }, x, 1e-6),
                           std::back_inserter(product), along);
    expect_close(hvp(x, direction).h_x, product, 1e-4);
  }
}
#define EXPECT_ALL_MODES(f) expect_all_modes(f, f##_grad, f##_vjp, f##_jvp, f##_hvp)

TEST(Templates, ServeEachInstantiationAndOverload) {
  EXPECT_ALL_MODES(templates);
  EXPECT_EQ(in_floats_grad(2).d_x, 12);
}

TEST(Templates, AreChosenAsOverloadsAre) { EXPECT_EQ(chosen_grad(1).d_x, 31'113); }

TEST(Writing, ToVectorsSpansAndNumbers) { EXPECT_ALL_MODES(writes); }
TEST(Writing, ToDataAndToAVectorThatGrows) { EXPECT_ALL_MODES(writes_data); }
TEST(Writing, InACheckpointedLoop) { EXPECT_ALL_MODES(checkpointed); }

TEST(Writing, ToOverlappingArgumentsThrows) {
  EXPECT_NE(message_of<std::invalid_argument>([] { overlapping_grad(1); }).find("overlaps"), std::string::npos);
}

TEST(Tiles, RunRulesUnderMasks) { EXPECT_ALL_MODES(in_branches); }

TEST(Tiles, CallAFunctionWithEffectsOnceForEachElementAndGiveItsPullbackTheTrueCotangent) {
  constexpr std::size_t n = 1003;
  const long before = sines_so_far();
  const auto gradient = once_for_each_grad(0.01, 0.5, n);
  EXPECT_EQ(sg::sum(sg::from_local(std::vector{sines_so_far() - before})), n);
  double d_shift = 0;
  for (double t = 0; t < n; ++t) d_shift += std::min(t, 50.0) * std::cos(0.01 * t + 0.5);
  EXPECT_NEAR(gradient.d_shift, d_shift, 1e-8);
}

TEST(Tiles, RunNoPullbackForTheirPadding) { EXPECT_EQ(tallied_grad(1, 1002).d_x, 1503); }

TEST(Tiles, PassOnTheFunctionsException) { EXPECT_THROW(once_for_each_grad(1, 0, 1003), std::domain_error); }

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv, options_for(2));
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
