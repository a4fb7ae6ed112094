// Each gradient is checked against differences of the plain function, and more closely against the host's gradient.
#include "fixtures.h"

[[gnu::pure]] double model::native_scale(double y) { return 2 + y; }

namespace {

class Gradients : public testing::TestWithParam<bool> {
  On device_{"cuda", GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Modes, Gradients, testing::Bool(),
                         [](const auto& mode) { return mode.param ? "reproducible" : "default"; });

template <class Grad, class Check, class W, class D>
DeviceTraffic expect_right(Grad grad, Check check, const W& w, const D& data) {
  Reals found;
  const auto flat = [&] {
    const auto [value, d] = grad(w, data);
    Reals all = sg::flatten(d);
    return all.push_back(value), all;
  };
  const DeviceTraffic traffic = traffic_of([&] { found = flat(); });
  EXPECT_TRUE(near(found, on_cpu(flat)));
  const sg::GradientCheck differences = check(w, data);
  EXPECT_TRUE(differences) << differences;
  EXPECT_GT(traffic.stages + traffic.stages_left_to_host, 0);
  return traffic;
}

#define TRAFFIC_OF_RIGHT(name, ...) expect_right(model::name##_grad, model::name##_check_grad, __VA_ARGS__)
#define EXPECT_RIGHT_ON_DEVICE(...) EXPECT_EQ(TRAFFIC_OF_RIGHT(__VA_ARGS__).stages_left_to_host, 0)

TEST_P(Gradients, RowsOfEachWidth) {
  for (const auto& [n, cols] : {std::pair(900, 3), {700, 50}, {70, 300}, {11, 2500}, {9, 13000}})
    EXPECT_RIGHT_ON_DEVICE(logistic, small(cols + 1), data_of(n, cols));
}

TEST_P(Gradients, FewerElementsThanRanks) {
  for (const std::size_t n : {0, 1}) {
    const auto gradient = [data = data_of(n)] { return model::logistic_grad(small(4), data).d_w; };
    EXPECT_TRUE(near(gradient(), on_cpu(gradient)));
  }
}

TEST_P(Gradients, MatrixProducts) {
  const DeviceTraffic traffic = TRAFFIC_OF_RIGHT(network, small(620), data_of(300, 10));
  EXPECT_EQ(traffic.stages_left_to_host, 0);
  if (std::getenv("WITHOUT_CUBLAS")) return;
  EXPECT_EQ(traffic.library_products, GetParam() ? 0 : 5);
}

TEST_P(Gradients, MatrixProductsOfFloats) {
  const Reals w = small(620);
  const model::Data data = data_of(300, 10);
  const Reals all = sg::gather(data.X);
  const auto X = sg::make_rows<float>(
      300, 10, [&](std::size_t i, std::span<float> row) { std::copy_n(&all[i * 10], 10, row.begin()); });
  std::vector<float> found;
  EXPECT_EQ(traffic_of([&] { found = model::narrow_network_grad({w.begin(), w.end()}, X).d_w; }).stages, 1);
  const Reals expected = on_cpu([&] { return model::network_grad(w, data).d_w; });
  for (std::size_t k = 0; k < w.size(); ++k) EXPECT_NEAR(found[k], expected[k], 1e-3);
}

TEST_P(Gradients, AZeroCancelsAnInfiniteFactorOfAProduct) {
  model::Data data = data_of(300, 10);
  Reals all = sg::gather(data.X);
  all[13] = INFINITY;
  data.X = rows_of(all, 10);
  const auto gradient = [&] { return model::network_grad(small(620), data).d_w; };
  EXPECT_TRUE(near(gradient(), on_cpu(gradient)));
}

TEST_P(Gradients, ScatteredAndSharedParameters) {
  for (const std::size_t parameters : {40, 5000}) EXPECT_RIGHT_ON_DEVICE(scattered, small(parameters), data_of(400));
}

TEST_P(Gradients, OverlappingTargets) { EXPECT_RIGHT_ON_DEVICE(correlation, small(30), data_of(100, 10)); }
TEST_P(Gradients, SeveralStages) { EXPECT_RIGHT_ON_DEVICE(pipeline, small(3), data_of(600)); }
TEST_P(Gradients, CheckpointedLoop) { EXPECT_RIGHT_ON_DEVICE(checkpointed, small(3), data_of(50)); }
TEST_P(Gradients, PointersFoundOnTheDevice) { EXPECT_RIGHT_ON_DEVICE(ragged, small(4), data_of(200)); }

TEST_P(Gradients, StagesInTasks) {
  if (sg::ranks() > 2) GTEST_SKIP() << "a rank may get no task";
  EXPECT_RIGHT_ON_DEVICE(in_tasks, small(4), data_of(1));
}

TEST_P(Gradients, StacksAndHeapsGrow) {
  model::Data data = data_of(100);
  for (const int steps : {1, 40}) {
    data.steps = steps;
    EXPECT_RIGHT_ON_DEVICE(stepping, small(3), data);
  }
}

TEST_P(Gradients, ShardedParameters) {
  for (const std::size_t rows : {5, 200})
    EXPECT_RIGHT_ON_DEVICE(by_columns, sg::shard(small(150)), data_of(150, rows).X);
}

TEST_P(Gradients, HostStageBetweenTwoOnTheDevice) { EXPECT_RIGHT_ON_DEVICE(partly_native, small(2), data_of(300)); }

TEST_P(Gradients, UnknownMemoryLeavesTheStageToTheHost) {
  const Reals elsewhere = wavy(3);
  model::Data data = data_of(300);
  data.raw = elsewhere.data(), data.steps = 10000;
  EXPECT_EQ(TRAFFIC_OF_RIGHT(through_raw_pointer, small(1), data).stages_left_to_host, 1);
}

TEST_P(Gradients, SecondOrder) {
  const model::Data data = data_of(300, 20);
  const auto products = [&] {
    return sg::flatten(std::vector{model::logistic_hvp(small(21), data, wavy(21)).h_w,
                                   model::pipeline_hvp(small(3), data, wavy(3)).h_w});
  };
  Reals found;
  EXPECT_EQ(traffic_of([&] { found = products(); }).stages_left_to_host, 0);
  EXPECT_TRUE(near(found, on_cpu(products)));
}

TEST_P(Gradients, PullbacksRunAgainAfterTheDataIsGone) {
  const Reals w = small(3);
  const auto stepping = model::stepping_vjp(w, data_of(100));
  const auto pipeline = model::pipeline_vjp(w, data_of(100));
  for (int run = 0; run < 2; ++run) {
    EXPECT_TRUE(near(stepping.pullback(1).d_w, on_cpu([&] { return model::stepping_grad(w, data_of(100)).d_w; })));
    EXPECT_TRUE(near(pipeline.pullback(1).d_w, on_cpu([&] { return model::pipeline_grad(w, data_of(100)).d_w; })));
  }
}

} // namespace
