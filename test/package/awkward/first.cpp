#include "a/model.sg.h"
#include "b/model.sg.h"
#include "cube.sg.h"

#include <cstdio>

int main() { std::printf("%g %g %g %g\n", line_grad(2).d_x, square_grad(2).d_x, cube_grad(2).d_x, cube(2)); }
