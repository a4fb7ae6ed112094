#include "parts.h"

static double weight = 0;

void set_weight(double value) { weight = value; }
double weighted(double x) { return weight * x; }
