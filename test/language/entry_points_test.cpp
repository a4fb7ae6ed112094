#include "differences.h"
#include "entry_points.sg.h"
#include "out_of_line.sg.h"

#include <memory>
#include <sstream>

double hidden_dot(const Vector& a, std::span<const double> b) {
  return std::inner_product(b.begin(), b.end(), a.begin(), 0.0);
}

Vector hidden_scale(const Vector& a, double factor, int power) {
  Vector scaled = a;
  for (double& value : scaled) value *= std::pow(factor, power);
  return scaled;
}

TEST(EntryPoints, Overloads) {
  EXPECT_EQ(overloaded_grad(3.0).d_a, 6);
  EXPECT_EQ(overloaded_grad(2.0f).d_a, 3);
  EXPECT_EQ(overloaded_grad(2.0f, 5).d_a, 5);
}

TEST(EntryPoints, NamespacesAndSpans) {
  const physics::springs::energy_gradient g = physics::springs::energy_grad(std::array{2.0, 3.0, 4.0}, 5);
  EXPECT_EQ(g.d_stretch, (Vector{15, 10, 0}));
  EXPECT_EQ(g.d_stiffness, 6);
}

TEST(EntryPoints, ArgumentsWithinTheGradientAreRefused) {
  auto g = physics::springs::energy_grad(std::array{2.0, 3.0, 4.0}, 5);
  EXPECT_THROW(physics::springs::energy_grad_into(g, std::span(g.d_stretch).subspan(1), 5), std::invalid_argument);
  physics::springs::energy_grad_into(g, std::array{2.0, 3.0}, g.d_stiffness); // by value, so a copy
  EXPECT_EQ(g.d_stretch, (Vector{18, 12}));

  auto warm = warm_started_grad({0, 0}, {1, 2});
  EXPECT_THROW(warm_started_grad_into(warm, warm.d_x, {1, 2}), std::invalid_argument);
  EXPECT_THROW(warm_started_grad_into(warm, {0, 0}, warm.d_x), std::invalid_argument);
  EXPECT_EQ(warm.d_x, (Vector{1, 2}));
}

TEST(EntryPoints, TheLastAuxMayBeAnArgument) {
  auto g = warm_started_grad({0, 0}, {1, 2});
  warm_started_grad_into(g, {0, 0}, g.aux);
  EXPECT_EQ(g.d_x, (Vector{2, 3}));
  EXPECT_EQ(g.aux, (Vector{3, 4}));
}

TEST(EntryPoints, ExplicitInstantiations) {
  EXPECT_EQ(product_grad(std::array{2.0, 3.0, 4.0}).d_factors, (std::array{12.0, 8.0, 6.0}));
}

TEST(EntryPoints, DefinedInASourceFile) { EXPECT_EQ(defined_elsewhere_grad({2, 5}).d_x, (Vector{30, 9})); }

TEST(EntryPoints, NestedAggregates) {
  const std::vector<Layer> layers{{{{1, 2}, {3, 4}}, {0.5f, 9}, 2, Activation::square, "only"}};
  const auto recorded = forward_vjp(layers, {1, -2});
  EXPECT_EQ(recorded.value.values, (Vector{30.25, 90.25}));
  EXPECT_EQ(recorded.value.last, std::tuple(180.5, 7));

  // The rows' sums are -5.5 and -9.5, and their squares' cotangents 1 and 2.
  const auto d = recorded.pullback({{1, 0}, {1, 0}});
  ASSERT_EQ(d.d_layers.size(), 1u);
  EXPECT_EQ(d.d_layers[0].weights, (std::vector<Vector>{{-22, 44}, {-76, 152}}));
  EXPECT_EQ(d.d_layers[0].bias, std::pair(-49.0f, 0));
  EXPECT_EQ(d.d_layers[0].rate, 0);
  EXPECT_EQ(d.d_layers[0].name, "");
  EXPECT_EQ(d.d_values, (Vector{-250, -348}));
}

TEST(EntryPoints, PullbackOutlivesItsArguments) {
  auto data = std::make_unique<Vector>(Vector{2, 3});
  const auto of_data = scales_data_vjp(5, *data);
  const auto of_span = physics::springs::energy_vjp(*data, 5);
  data.reset();
  EXPECT_EQ(of_data.pullback(1).d_scale, 60);
  EXPECT_EQ(of_span.pullback(2).d_stretch, (Vector{30, 20}));
}

TEST(EntryPoints, PullbackOutlivesTheIntegersThatAParameterPointsTo) {
  std::vector<int> indices{1, 2, 2};
  const auto recorded = picks_vjp({{5, 6, 7}, indices.data(), indices, {0, indices.data()}, {indices.data()}});
  std::ranges::fill(indices, 0);
  EXPECT_EQ(recorded.pullback(1).d_p.values, (Vector{0, 4, 8}));
}

TEST(EntryPoints, GradIntoOverwritesAndReusesItsStorage) {
  stops_gradient g;
  stops_grad_into(g, {7, 8, 9});
  const double* storage = g.d_x.data();
  stops_grad_into(g, {2, 3});
  EXPECT_EQ(g.d_x, stops_grad({2, 3}).d_x);
  EXPECT_EQ(g.d_x.data(), storage);
}

TEST(Annotations, StopGradient) {
  const auto g = stops_grad({2, 3});
  EXPECT_EQ(g.value, 21);
  EXPECT_EQ(g.d_x, (Vector{6, 3}));
}

TEST(Annotations, WithAux) {
  const auto g = with_aux_grad({2, 3});
  EXPECT_EQ(g.d_x, (Vector{3, 2}));
  EXPECT_EQ(g.aux.largest, 3);
  EXPECT_EQ(g.aux.label, "checked");
}

TEST(Annotations, PullbacksOfFunctionsWithoutBodies) { expect_jacobian(custom_rules, custom_rules_vjp); }

TEST(Annotations, CheckGradFindsAWrongRule) {
  EXPECT_TRUE(with_aux_check_grad({2, 3}));
  EXPECT_EQ(wrong_rule_grad(2).d_v, 6);
  EXPECT_FALSE(wrong_rule_check_grad(2));
  EXPECT_NE((std::ostringstream() << wrong_rule_check_grad(2)).str(), "");
}

TEST(Regressions, fused_angles) {
  expect_close(fused_angles_grad(points[0]).d_x, central_differences(fused_angles, points[0], double_precision.step)[0],
               double_precision.tolerance);
}

TEST(Regressions, UnusedParametersOfTemplateTypesHaveGradients) {
  const auto gradient = ignores_grad(3, {2}, {});
  EXPECT_EQ(gradient.d_x, 6);
  EXPECT_EQ(gradient.d_boxed.content, 0);
  EXPECT_EQ(gradient.d_rows.size(), 0);
}
