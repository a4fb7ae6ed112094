#pragma once

#include <shardgrad/shardgrad.h>

SG_DIFFERENTIABLE inline double square(double x) { return x * x; }
