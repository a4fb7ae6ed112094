// Makes an entry point of a case, which is a function of a Vector.
#pragma once

#include "common.h"

#define DEFINE_ENTRY(suite, f)                                                                                         \
  SG_DIFFERENTIABLE inline double f##_entry(const Vector& x) { return f(x); }
#define DEFINE_SECOND_ORDER_ENTRY(suite, f) SG_WITH(hvp) DEFINE_ENTRY(suite, f)
