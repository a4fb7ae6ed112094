#include "parts.h"

static double gain = 0;

void set_gain(double value) {
  gain = value;
  set_inner_gain(value + 1);
}
double amplified(double x) { return gain * inner_amplified(x); }
