// A call leaves nothing on the heap, whether it returns or throws.
#include "counted_heap.h"
#include "models.sg.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <limits>

void model::fill_natively(std::vector<int>& numbers) { numbers.resize(100, 2); }
void model::check_natively(bool fails) { check(fails); }
void model::adopt_natively(int* memory) { delete memory; }
model::Vector model::make_natively() { return {2, 3}; }

namespace {

using namespace model;

const Vector x{0.7, 1.1, 0.9}, direction{1, -1, 0.5};

// The runtime keeps buffers for reuse, and how soon it has them all depends on which thread or rank gets each task. So
// only what grows in every round counts.
void expect_no_leak(const std::function<void()>& call) {
  constexpr long rounds = 4, calls = 6;
  long least = std::numeric_limits<long>::max();
  for (int round = 0; round < rounds; ++round) {
    const long before = live_blocks();
    for (int k = 0; k < calls; ++k) call();
    least = std::min(least, live_blocks() - before);
  }
  EXPECT_LT(least, calls / 2);
  EXPECT_EQ(open_scopes, 0);
}

void expect_rejection(const std::function<void()>& call) {
  expect_no_leak([&] { EXPECT_THROW(call(), std::domain_error); });
}

TEST(Unwinding, SerialCode) {
  for (const auto& [number, places] : {std::pair(0, 1), {1, 1}, {2, 1}, {3, 13}, {4, 1}}) {
    const int which = number;
    SCOPED_TRACE(which);
    EXPECT_TRUE(serial_check_grad(x, which, 0));
    expect_no_leak([&] { serial_hvp(x, which, 0, direction); });
    for (int where = 1; where <= places; ++where) {
      SCOPED_TRACE(where);
      expect_rejection([&] { serial_grad(x, which, where); });
      expect_rejection([&] { serial_vjp(x, which, where); });
      expect_rejection([&] { serial_hvp(x, which, where, direction); });
    }
    EXPECT_TRUE(which < 2 || cache.at(0).size() == 100);
  }
}

TEST(Unwinding, DistributedCode) {
  for (const auto& [number, places] : {std::pair(0, 4), {1, 1}, {2, 1}}) {
    const int which = number;
    SCOPED_TRACE(which);
    EXPECT_TRUE(distributed_check_grad(x, which, 0));
    expect_no_leak([&] { distributed_grad(x, which, 0); });
    for (int where = 1; where <= places; ++where) {
      SCOPED_TRACE(where);
      expect_rejection([&] { distributed_grad(x, which, where); });
      expect_rejection([&] { distributed_jvp(x, which, where, direction); });
    }
  }
}

TEST(Unwinding, AStepThatRunsAgain) {
  pullback_fails = true;
  expect_rejection([] { distributed_grad(x, 2, 0); });
  pullback_fails = false;
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv, {.threads = 2});
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
