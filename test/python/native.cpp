#include "sharded.h"

#include <atomic>
#include <chrono>
#include <thread>

std::array<std::size_t, 3> addresses_of(std::span<const double> span, const Pairs& pairs,
                                        const sg::Rows<double>& rows) {
  const auto address = [](auto items) { return reinterpret_cast<std::size_t>(items.data()); };
  return {address(span), address(pairs.local()), address(rows.local())};
}

// Says that it has started, and then waits for another thread's answer.
void wait_until_set(std::span<const int> flag) {
  const std::atomic_ref<int> state(const_cast<int&>(flag[0]));
  state = 1;
  for (int tries = 0; state != 2; ++tries) {
    if (tries == 20000) throw std::runtime_error("no other thread ran");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}
