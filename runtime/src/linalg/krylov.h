// Solves a linear system from products with its matrix, in memory that does not depend on the number of steps.
#pragma once

#include "linalg/vector_space.h"

#include <optional>

namespace shardgrad::detail {

/// Nothing, unless the true residual falls below the square root of `epsilon` times `b`.
std::optional<LinearSystem::Numbers> solve_by_products(const LinearSystem::Product& times,
                                                       const LinearSystem::Numbers& b, const VectorSpace& space,
                                                       double epsilon);

} // namespace shardgrad::detail
