// What crosses to the device and back, and how long it stays.
#include "fixtures.h"

namespace {

class Residence : public testing::Test {
  On device_{"cuda"};

protected:
  const std::size_t n = 8000 * static_cast<std::size_t>(sg::ranks());
  const std::size_t shard_bytes = 8000 * sizeof(double);
};

TEST_F(Residence, ALaterGradientMovesOnlyParameters) {
  const model::Data data = data_of(n);
  for (const auto grad : {+[](const model::Data& each) { model::logistic_grad(small(4), each); },
                          +[](const model::Data& each) { model::pipeline_grad(small(3), each); },
                          +[](const model::Data& each) { model::ragged_grad(small(4), each); }}) {
    grad(data);
    const DeviceTraffic traffic = traffic_of([&] { grad(data); });
    EXPECT_LT(traffic.bytes_uploaded + traffic.bytes_downloaded, shard_bytes / 8);
  }
}

TEST_F(Residence, AResultStaysUntilTheHostReadsIt) {
  const auto xs = sg::shard(wavy(n));
  sg::Sharded<double> once, twice;
  EXPECT_LT(traffic_of([&] { once = model::scaled_vjp(0.5, xs).value; }).bytes_downloaded, 100);
  const DeviceTraffic next = traffic_of([&] { twice = model::scaled_vjp(0.1, once).value; });
  EXPECT_LT(next.bytes_uploaded + next.bytes_downloaded, 100);
  Reals expected = wavy(n);
  for (double& x : expected) x = std::exp(0.1 * std::exp(0.5 * x));
  EXPECT_EQ(traffic_of([&] { EXPECT_TRUE(near(sg::gather(twice), expected)); }).bytes_downloaded, shard_bytes);
  EXPECT_EQ(traffic_of([&] { sg::sum(twice); }).bytes_downloaded, 0);
  EXPECT_EQ(traffic_of([&] { EXPECT_GT(sg::min(once), 0.6); }).bytes_downloaded, shard_bytes);
}

TEST_F(Residence, ACopyLastsAsLongAsItsContainer) {
  const std::size_t before = device_traffic().bytes_in_use;
  Reals mine = wavy(8000);
  for (int life = 0; life < 2; ++life) {
    mine[0] = life;
    model::Data data;
    data.y = sg::borrow(mine);
    const auto gradient = [&] { return model::partly_native_grad(small(2), data).d_w; };
    EXPECT_TRUE(near(gradient(), on_cpu(gradient)));
    EXPECT_GE(device_traffic().bytes_in_use, before + shard_bytes);
  }
  EXPECT_EQ(device_traffic().bytes_in_use, before);
}

TEST_F(Residence, BorrowedDataIsUploadedOnce) {
  const Reals mine = wavy(8000);
  model::Data data = data_of(n);
  data.y = sg::borrow(mine);
  model::logistic_grad(small(4), data);
  EXPECT_LT(traffic_of([&] { model::logistic_grad(small(4), data); }).bytes_uploaded, shard_bytes / 8);
}

TEST_F(Residence, WhatIsSavedWaitsOnTheHostIfItDoesNotFit) {
  if (!is_stand_in()) GTEST_SKIP() << "a real GPU has room";
  model::Data data = data_of(n / 4);
  data.steps = 100;
  const auto gradient = [&] { return model::stepping_grad(small(3), data).d_w; };
  Reals found;
  const DeviceTraffic traffic = traffic_of([&] { found = gradient(); });
  EXPECT_TRUE(traffic.stages == 4 && traffic.bytes_downloaded > 1'000'000);
  EXPECT_TRUE(near(found, on_cpu(gradient)));
}

TEST_F(Residence, RunningOutOfMemoryIsAnExceptionOnEveryRank) {
  if (!is_stand_in()) GTEST_SKIP() << "a real GPU has room";
  const auto xs = sg::from_local(Reals(sg::rank() == 0 ? 3'000'000 : 1));
  const std::string message = message_of<std::runtime_error>([&] { model::scaled_vjp(1, xs); });
  EXPECT_NE(message.find("is out of memory: it has no room for 26 MB"), std::string::npos) << message;
  EXPECT_EQ(sg::sum(model::scaled_vjp(0, sg::shard(Reals(5))).value), 5);
}

} // namespace
