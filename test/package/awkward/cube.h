#pragma once

#include <shardgrad/shardgrad.h>

SG_DIFFERENTIABLE double cube(double x);
