#include "fixtures.h"

#if SHARDGRAD_TEST_MPI
#include <shardgrad/mpi.h>
#endif

namespace {

Reals all_gradients() {
  model::Data data = data_of(700, 10);
  const auto elsewhere = std::make_unique<double>(0.3);
  data.raw = elsewhere.get(), data.steps = 1; // so only the first rank needs the host
  return sg::flatten(std::vector{model::logistic_grad(small(11), data).d_w, model::network_grad(small(620), data).d_w,
                                 model::scattered_grad(small(50), data).d_w,
                                 model::correlation_grad(small(30), data).d_w, model::pipeline_grad(small(3), data).d_w,
                                 model::in_tasks_grad(small(4), data).d_w,
                                 model::through_raw_pointer_grad(small(1), data).d_w});
}

TEST(Guarantees, ReproducibleBitsAreThoseOfOneRank) {
  const On device("cuda", true);
  const Reals found = all_gradients();
#if SHARDGRAD_TEST_MPI
  const sg::Context alone(MPI_COMM_SELF, {.threads = 1, .reproducible = true, .device = "cuda"});
#endif
  EXPECT_EQ(found, all_gradients());
}

TEST(Guarantees, EveryRankHasTheSameBits) {
  const On device("cuda");
  Reals found;
  const DeviceTraffic traffic = traffic_of([&] { found = model::scattered_grad(small(5000), data_of(400)).d_w; });
  EXPECT_EQ(found, sg::broadcast(found));
  // The stand-in has two devices, and NCCL refuses ranks that share one.
  if (is_stand_in() && !std::getenv("WITHOUT_NCCL")) {
    EXPECT_EQ(traffic.library_sums, sg::ranks() == 2);
  }
}

TEST(Guarantees, TheLowestElementsExceptionReachesEveryRank) {
  const On device("cuda");
  const model::Data data = data_of(200);
  EXPECT_EQ(message_of<std::domain_error>([&] { model::picky_grad({1, 7000}, data); }), "too large: 7030");
  EXPECT_EQ(model::picky_grad({1, 8000}, data).d_w[0], 37 * 199 * 200 / 2);
}

TEST(Guarantees, TheDeviceIsAnOption) {
  const auto stages_on = [](const char* name) {
    const On device(name);
    return traffic_of([] { model::logistic_grad(small(4), data_of(10)); }).stages;
  };
  EXPECT_EQ(stages_on("cpu"), 0);
  EXPECT_EQ(stages_on("auto"), 1);
  EXPECT_EQ(stages_on("CUDA"), 1);
  EXPECT_EQ(message_of<std::invalid_argument>([&] { stages_on("gpu"); }),
            "shardgrad: Options::device, from SG_DEVICE, is 'gpu'; it must be auto, cpu or cuda");
}

} // namespace
