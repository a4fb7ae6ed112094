// What the rules for eigenvalues and singular values need where values are equal or close. The vectors of such values
// have no derivatives, though a function of the whole matrix may. docs/architecture.md has the method.
#pragma once

#include <cstddef>

namespace shardgrad::detail {

// Each function starts with the size of a real, and the sorted values: a pointer, their number `n` and their step.
// `order` counts the differentiations. Vectors are n columns, given by a pointer, their length and their two steps.
// A square matrix is n by n, by columns, in the basis of the vectors.

/// Moves equal values apart, by the step that suits a difference quotient. Zeros are among those only if
/// `may_move_zeros`.
void separate_values(std::size_t size, void* values, std::size_t n, std::ptrdiff_t step, std::size_t order,
                     bool are_singular, bool are_of_square, bool may_move_zeros);

/// Forward: turns the vectors of equal values so that `change` does not mix them, and `change` with them. Eigenvectors
/// have no `right`, and give it a length of zero.
void align_vectors(std::size_t size, const void* values, std::size_t n, std::ptrdiff_t step, void* change, void* left,
                   std::size_t left_length, std::ptrdiff_t left_row_step, std::ptrdiff_t left_column_step, void* right,
                   std::size_t right_length, std::ptrdiff_t right_row_step, std::ptrdiff_t right_column_step);

/// Before a first reverse sweep: adds to each vector of equal values a trace of the others.
void tilt_vectors(std::size_t size, const void* values, std::size_t n, std::ptrdiff_t step, void* vectors,
                  std::size_t length, std::ptrdiff_t row_step, std::ptrdiff_t column_step);

/// Reverse of forward: large terms have cancelled in the vectors' `cotangents`. This lets `add_turns` see their size.
void expose_rounding(std::size_t size, const void* values, std::size_t n, std::ptrdiff_t step, const void* change,
                     const void* gradient, const void* turns, std::size_t length, const void* vectors,
                     std::ptrdiff_t row_step, std::ptrdiff_t column_step, void* cotangents,
                     std::ptrdiff_t cotangent_row_step, std::ptrdiff_t cotangent_column_step, std::size_t right_length);

/// Reverse: `gradient` has the values' cotangents on its diagonal, and gets what the vectors' add, which are `turns`.
/// An entry that rounding has swamped is NaN.
void add_turns(std::size_t size, const void* values, std::size_t n, std::ptrdiff_t step, std::size_t order,
               void* gradient, const void* turns);

} // namespace shardgrad::detail
