#pragma once

#include <shardgrad/annotations.h>

SG_DIFFERENTIABLE double offset_square(double x);
void set_offset(double value);
