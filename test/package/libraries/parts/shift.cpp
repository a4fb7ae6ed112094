#include "parts.h"

static double shift = 0;

void set_shift(double value) { shift = value; }
double shifted_square(double x) { return (x + shift) * (x + shift); }
