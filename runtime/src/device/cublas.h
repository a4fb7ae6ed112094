// cuBLAS, which is loaded when a product first needs it, so that a program starts where there is none.
#pragma once

#include <shardgrad/device/kernel.h>

namespace shardgrad::detail {

/// A column-major matrix on the device, or the transpose of one.
struct DeviceMatrix {
  Word place;
  int leading;
  bool is_transposed = false;
};

/// target += left right, or with `overwrites` target = left right.
struct DeviceProduct {
  DeviceMatrix target, left, right;
  int rows, columns, depth;
  bool of_floats;
  bool overwrites = false;
};

/// Both are called under the GPU's lock.
bool has_cublas();
void run_in_cublas(const DeviceProduct& product);

} // namespace shardgrad::detail
