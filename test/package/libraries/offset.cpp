#include "offset.h"

static double offset = 0;

void set_offset(double value) { offset = value; }
double offset_square(double x) { return (x + offset) * (x + offset); }
