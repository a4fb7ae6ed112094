#pragma once

#include <scale.h>
#include <shardgrad/shardgrad.h>

SG_DIFFERENTIABLE inline double line(double x) { return (scale + OFFSET) * x; }
