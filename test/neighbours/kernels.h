// Its stages save, and have kernels too.
#pragma once

#include "common.h"

namespace model {

SG_DIFFERENTIABLE inline double saving(const Reals& x, std::size_t n, int k) { return chain(x, n, k); }

} // namespace model
