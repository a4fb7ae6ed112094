#include "model.sg.h"

#include <cstdio>

int main() { std::printf("%g\n", line_grad(2).d_x); }
