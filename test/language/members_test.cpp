#include "members.sg.h"

#include <gtest/gtest.h>

TEST(Members, TheObjectHasAGradientOnRequest) {
  const Line line{2, 1};
  const squared_gradient g = squared_grad(line, 3);
  EXPECT_EQ(std::tuple(g.value, g.d_self.slope, g.d_self.offset, g.d_t), std::tuple(49, 42, 14, 28));
  EXPECT_EQ(squared_jvp(line, 3, {1, 0}, 1).d_value, 70);
  EXPECT_EQ(squared_hvp(line, 3, {0, 1}, 0).h_self.slope, 6);
  EXPECT_TRUE(squared_check_grad(line, 3));
  EXPECT_EQ(times_grad(Scaled<float>{2}, 3).d_self.factor, 3);
}

TEST(Members, TheCallOperator) {
  EXPECT_EQ(call_grad(Line{2, 1}, 3).d_t, 2);
  EXPECT_TRUE(call_check_grad(Line{2, 1}, 3));
}

TEST(Members, AVirtualMemberRunsItsOverride) {
  EXPECT_EQ(at_grad(Harmonic(), 2).d_r, 12);
  EXPECT_EQ(at_grad(Cubic(), 2).d_r, 36);
  EXPECT_TRUE(at_check_grad(Cubic(), 2));
}

TEST(Members, OverloadsDefaultsAndStaticMembers) {
  auto spring = std::make_unique<mechanics::Spring>(2);
  EXPECT_EQ(force_grad(*spring, 1.5).d_x, 12);
  EXPECT_EQ(force_grad(*spring, 1.5, mechanics::Spring::Law::linear).d_x, 6);
  EXPECT_EQ(mechanics::force_grad(1).d_speed, 4);
  EXPECT_TRUE(force_check_grad(*spring, 1.5));
  const auto recorded = force_vjp(*spring, Vector{1, 0.5});
  spring.reset();
  EXPECT_EQ(recorded.pullback(2).d_x, (Vector{24, 24}));
}

TEST(Members, TheGradientOfAClassIsACopyWithOtherReals) {
  Network network("two layers", 2), tangent("", 2);
  network.add_layer({2, 3});
  network.add_layer({4, 5});
  auto g = output_grad(network, 1);
  output_grad_into(g, network, 1);
  EXPECT_EQ(g.d_self.name(), "two layers");
  EXPECT_EQ((Vector{g.d_self.weight(0, 0), g.d_self.weight(0, 1), g.d_self.weight(1, 0), g.d_self.gain(), g.d_x}),
            (Vector{8, 80, 64, 178, 16}));
  EXPECT_EQ(output_vjp(network, 1).pullback(2).d_self.weight(1, 1), 40);
  EXPECT_TRUE(output_check_grad(network, 1));

  tangent.add_layer({1, 0});
  EXPECT_THROW(output_hvp(network, 1, tangent, 0), std::invalid_argument);
  tangent.add_layer({0, 0});
  EXPECT_EQ(output_hvp(network, 1, tangent, 0).h_self.weight(1, 0), 2 + 2 * 32); // the tangent's gain is 2
}

TEST(Members, ADerivedObjectHasNoGradientOfItsBaseClass) {
  EXPECT_EQ(area_grad(Figure(3)).d_self.size(), 6);
  struct Ring : Figure {
    using Figure::Figure;
  };
  EXPECT_THROW(area_grad(Ring(3)), std::invalid_argument);
  EXPECT_THROW(area_vjp(Ring(3)), std::invalid_argument);
}
