#include "model.h"

#include "precompiled.h"

#include <cfloat>
#include <omp.h>

double by_settings([[maybe_unused]] double x) {
#if defined(FROM_LINKED_TARGET) && defined(FROM_EXPRESSION) && defined(FROM_SHELL) && defined(FROM_WP) &&              \
    defined(FROM_FORCED_INCLUDE) && defined(FROM_RESPONSE_FILE) && defined(FROM_PRECOMPILED_HEADER) &&                 \
    defined(FROM_COMPILE_FLAGS) && defined(FROM_SOURCE) && defined(FROM_DIRECTORY) && defined(FROM_VARIABLE) &&        \
    defined(_OPENMP) && __cplusplus > 202002L && !defined(__OPTIMIZE__)
  return twice(x) * sizeof(AWKWARD_TEXT) + x * static_cast<char>(200);
#else
  return 0;
#endif
}

double by_compiler(double x) {
  double slope = __GNUC__ + __BIGGEST_ALIGNMENT__ + DBL_EPSILON / DBL_EPSILON;
#ifdef _OPENMP
  slope += _OPENMP;
#endif
#ifdef __clang__
  slope += 100;
#endif
#ifdef __AVX2__
  slope += 200;
#endif
#if __has_builtin(__builtin_assume)
  slope += 400;
#endif
#ifdef __has_feature
  slope += 800;
#endif
  return slope * x;
}

double by_layouts(double x, const Tagged& tagged, const Repeated* readings) {
  Repeated mixed = readings[1];
  static_cast<Reading&>(mixed) = readings[0];
  return x * (tagged.mass + mixed.level * mixed.copies);
}
