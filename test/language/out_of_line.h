#pragma once

#include "common.h"

double defined_elsewhere(const Vector& x, double offset = 1);
