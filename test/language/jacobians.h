// One entry point for each case, all in one file because each file costs seconds to build.
#pragma once

#include "algorithms.h"
#include "classes.h"
#include "containers.h"
#include "maths.h"
#include "regressions.h"

// clang-format off
#define EVERY_CASE(CASE) \
  CASE(Maths, std_functions, double) \
  CASE(Maths, c_functions, double) \
  CASE(Maths, float_functions, float) \
  CASE(Maths, functions_with_two_results, double) \
  CASE(Maths, mixed_argument_types, double) \
  CASE(Maths, classification, double) \
  CASE(Maths, complex_functions, double) \
  CASE(Maths, complex_functions_far_out, double) \
  CASE(Maths, arrays_of_doubles, double) \
  CASE(Maths, arrays_of_floats, float) \
  CASE(Algorithms, extremes, double) \
  CASE(Algorithms, sorts, double) \
  CASE(Algorithms, searches, double) \
  CASE(Algorithms, copies_and_fills, double) \
  CASE(Algorithms, permutations, double) \
  CASE(Algorithms, heaps_and_merges, double) \
  CASE(Algorithms, numeric_algorithms, double) \
  CASE(Algorithms, utilities, double) \
  CASE(Algorithms, range_algorithms, double) \
  CASE(Algorithms, range_views, double) \
  CASE(Containers, vector_growth, double) \
  CASE(Containers, appending_loops, double) \
  CASE(Containers, vector_insertion, double) \
  CASE(Containers, vector_assignment, double) \
  CASE(Containers, nested_vectors, double) \
  CASE(Containers, vectors_of_other_elements, double) \
  CASE(Containers, fixed_arrays, double) \
  CASE(Containers, optionals, double) \
  CASE(Containers, unique_pointers, double) \
  CASE(Classes, class_owning_memory, double) \
  CASE(Classes, bases_and_member_pointers, double) \
  CASE(Classes, callables, double) \
  CASE(Classes, defaulted_comparisons_and_constants, double) \
  CASE(Regressions, three_way_comparisons, double) \
  CASE(Regressions, stable_partitioning, double) \
  CASE(Regressions, logging_through_an_iterator, double) \
  CASE(Regressions, beta_function, double) \
  CASE(Regressions, new_array_of_vectors, double) \
  CASE(Regressions, static_table, double) \
  CASE(Regressions, appending_after_the_last_address, double) \
  CASE(Regressions, sums_beside_an_outer_product, double) \
  CASE(Regressions, rule_that_writes_a_global, double) \
  CASE(Regressions, copy_beside_bit_fields, double) \
  CASE(Regressions, indexing_into_the_next_struct, double) \
  CASE(Regressions, text_shorter_than_its_array, double) \
  CASE(Regressions, constant_view_of_what_changes, double) \
  CASE(Regressions, member_made_private_by_using, double) \
  CASE(Regressions, fixed_entry_of_long_doubles, double) \
  CASE(Regressions, batched_histogram, double) \
  CASE(Regressions, batched_branches_that_both_save, double)
// clang-format on

#define DEFINE_ENTRY(suite, f, precision)                                                                              \
  SG_DIFFERENTIABLE inline Vector f##_entry(const Vector& x) { return f(x); }
EVERY_CASE(DEFINE_ENTRY)
