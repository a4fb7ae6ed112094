#include "core.h"

template <class Real> Real polynomial(Real x) { return x * (x + TABULATED); }

template double polynomial(double);
