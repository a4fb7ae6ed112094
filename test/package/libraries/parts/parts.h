#pragma once

[[gnu::visibility("default")]] void set_gain(double value);
[[gnu::visibility("default")]] double amplified(double x);
[[gnu::visibility("default")]] void set_inner_gain(double value);
[[gnu::visibility("default")]] double inner_amplified(double x);

void set_weight(double value);
double weighted(double x);
void set_shift(double value);
double shifted_square(double x);
