// The gradient of each element of a sharded result, from one reverse sweep. The adjoint of the stage that filled the
// result runs an element at a time, and what that adds is taken as its row before anything is summed.
#pragma once

#include <shardgrad/ad/directions.h>

namespace shardgrad::detail {

/// This rank's rows of a Jacobian.
struct Entries {
  double* data;
  std::size_t columns;
};

/// Collective. Each of this rank's `elements` has `width` reals. `columns` has the cotangents of the parameters'
/// numbers, which `jacobians` share out. Returns false if the call does not allow it.
bool fill_element_gradients(CallBase& call, std::size_t elements, std::size_t width, std::span<const Slopes> columns,
                            std::span<const Entries> jacobians);

} // namespace shardgrad::detail
