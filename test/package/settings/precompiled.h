#pragma once
#define FROM_PRECOMPILED_HEADER

inline double twice(double x) { return 2 * x; }
