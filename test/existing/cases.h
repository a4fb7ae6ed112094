// One entry point for each case, all in one file because each file costs seconds to build.
#pragma once

#include "../language/case_entries.h"
#include "bodies.h"
#include "library.h"
#include "order.h"

// clang-format off
#define GRADIENT_CASES(CASE) \
  CASE(Dispatch, virtual_calls) \
  CASE(Dispatch, composite_of_shared_nodes) \
  CASE(Dispatch, virtual_call_in_a_destructor) \
  CASE(Dispatch, function_pointers) \
  CASE(Dispatch, callbacks_with_context) \
  CASE(Dispatch, registered_lambdas) \
  CASE(Library, maps) \
  CASE(Library, sets) \
  CASE(Library, hash_tables) \
  CASE(Library, lists) \
  CASE(Library, queues) \
  CASE(Library, variants) \
  CASE(Library, valarrays) \
  CASE(Library, views) \
  CASE(Library, draws) \
  CASE(Language, the_current_exception) \
  CASE(Language, jumps) \
  CASE(Language, variable_length_arrays) \
  CASE(Language, static_locals) \
  CASE(Order, overwritten_between) \
  CASE(Bodies, classes_in_a_body) \
  CASE(Bodies, objects_of_a_body) \
  CASE(Bodies, raw_storage_as_state) \
  CASE(Bodies, in_a_checkpointed_loop)

// Those whose tangents need something of their own.
#define SECOND_ORDER_CASES(CASE) \
  CASE(Dispatch, virtual_bases) \
  CASE(Dispatch, choice_of_layouts) \
  CASE(Dispatch, function_objects) \
  CASE(Dispatch, wrapped_function) \
  CASE(Library, anys) \
  CASE(Language, exceptions) \
  CASE(Language, unions) \
  CASE(Language, c_memory) \
  CASE(Language, long_doubles) \
  CASE(Order, filled_before)
// clang-format on

GRADIENT_CASES(DEFINE_ENTRY)
SECOND_ORDER_CASES(DEFINE_SECOND_ORDER_ENTRY)

struct Word {
  int kind;
  union {
    double real;
    long whole;
    unsigned halves[2];
  };
};

// Only the first two ways use no bits of a real that has a derivative.
SG_DIFFERENTIABLE SG_WITH(jvp) inline double through_bits(double t, int way) {
  std::vector<Word> words(2);
  words[0].real = t * t;
  words[1] = words[0];
  if (way == 0) words[1].halves[1] = 3;
  if (way == 0) return words[0].real * words[1].halves[1];
  if (way == 1) words[1].real = 0.5;
  if (way == 2) words[0].whole = words[1].whole;
  else if (way == 3) return t * (words[1].halves[1] >> 20U);
  else if (way == 4) words[0].halves[0] = 0;
  else words[0].whole = words[1].whole + (1L << 52);
  return t * words[0].real;
}

struct Scales {
  double factor;
  double operator()(double t) const { return factor * t; }
};

SG_DIFFERENTIABLE inline double through_parameters(double t, const shapes::Curve& curve, double (*pointer)(double),
                                                   const std::function<double(double)>& object) {
  return curve.at(t) + pointer(t) + object(t);
}

template <class T> T times_a_count(T t) {
  static int count = 4;
  return t * ++count;
}
// No test calls the plain function, so only the generated file defines the variable.
SG_DIFFERENTIABLE inline double counted_in_a_template(double t) { return times_a_count(t); }
