// Solves a linear system from products with its matrix, in memory that does not depend on the number of steps.
#pragma once

#include <shardgrad/linalg/linear_system.h>

namespace shardgrad::detail {

/// Throws std::runtime_error unless the true residual falls below the square root of `epsilon` times `b`.
LinearSystem::Numbers solve_by_products(const LinearSystem::Product& times, LinearSystem::Numbers b, bool is_sharded,
                                        double epsilon);

} // namespace shardgrad::detail
