#include "parts.h"

static double inner_gain = 0;

void set_inner_gain(double value) { inner_gain = value; }
double inner_amplified(double x) { return inner_gain * x; }
