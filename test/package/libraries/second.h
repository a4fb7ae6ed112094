#pragma once

#include "core.h"
#include "offset.h"

double halved(double x);

// It is not inline, so only one source may include this file.
// NOLINTNEXTLINE(misc-definitions-in-headers)
SG_DIFFERENTIABLE double three_terms(double x) { return legacy_cube(x) + offset_square(x) + halved(x); }
