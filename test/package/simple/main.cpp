#include "model.sg.h"

#include <cstdio>

int main(int argc, char** argv) {
  const shardgrad::Context context(argc, argv);
  // Files make the program need zlib, as well as MPI and OpenMP.
  const auto g = squares_grad(1.0, shardgrad::read_csv("data.csv").column<double>("x"));
  shardgrad::save("gradient.checkpoint", g.d_w);
  if (shardgrad::rank() == 0) std::printf("%g %g\n", g.value, g.d_w);
}
