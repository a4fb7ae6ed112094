// Checks the gradient of tool/readable.hpp.
#include "readable.sg.h"

#include <iostream>

int main(int argc, char** argv) {
  const shardgrad::Context context(argc, argv);
  const Model model{{{0.3, -0.7, 1.1}, 0.4}, {1.5, 2.5, 3.5}};
  const shardgrad::GradientCheck check =
      score_check_grad(model, {Site(0.25), Site(2)}, shardgrad::shard(std::vector{0.1, 0.9, -1.3}));
  std::cout << check << '\n';
  return check ? 0 : 1;
}
