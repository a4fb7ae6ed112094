#include "out_of_line.h"

namespace {
double square(double v) { return v * v; }
} // namespace

SG_DIFFERENTIABLE double defined_elsewhere(const Vector& x, double offset) { return square(x[0] + offset) * x[1]; }
