// The build defines T and size for this file alone, and <cmath> would declare y1.
#include "core.h"

static double y1 = size;

static double helper(double x) { return T * x; }

double scaled(double x) { return helper(x) * y1; }
