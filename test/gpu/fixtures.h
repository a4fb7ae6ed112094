// These tests need a GPU, or the stand-in for one.
#pragma once

#include "../distributed/fixtures.h"
#include "models.sg.h"

using sg::detail::device_traffic;
using sg::detail::DeviceTraffic;

/// While it lives, stages run on this device.
class On : sg::Context {
public:
  explicit On(const char* device, bool reproducible = false)
      : Context(0, nullptr,
                {.threads = 2, .reproducible = reproducible, .check = true, .stats = false, .device = device}) {}
};

template <class F> auto on_cpu(F call) {
  const On cpu("cpu");
  return call();
}

/// How much each count grows during the call.
inline DeviceTraffic traffic_of(sg::detail::FunctionRef<void()> call) {
  const DeviceTraffic before = device_traffic();
  call();
  DeviceTraffic after = device_traffic();
  for (const auto count : {&DeviceTraffic::stages, &DeviceTraffic::stages_left_to_host, &DeviceTraffic::moves,
                           &DeviceTraffic::library_products, &DeviceTraffic::library_sums,
                           &DeviceTraffic::bytes_uploaded, &DeviceTraffic::bytes_downloaded})
    after.*count -= before.*count;
  return after;
}

inline model::Data data_of(std::size_t n, std::size_t cols = 3) {
  Reals values = wavy(n * cols);
  for (double& value : values) value /= std::sqrt(cols);
  const auto series_of = [](std::size_t i) { return model::Series{0.001 * i, wavy(i % 4, i)}; };
  return {rows_of(values, cols),
          sg::shard(wavy(n, 1)),
          sg::map(sg::range(n), [](std::size_t i) { return static_cast<int>(i * 37 % 9973); }),
          sg::map(sg::range(n), series_of),
          {{1, 0.5}, {2, -0.4}, {3, 0.9}}};
}

inline Reals small(std::size_t n) {
  Reals values = wavy(n, 2);
  for (double& value : values) value *= 0.4;
  return values;
}

inline bool is_stand_in() { return std::getenv("STAND_IN_MEGABYTES") != nullptr; }
