// A program that nvcc has helped to build. It must run with a GPU or without one.
#include "logreg.sg.h"

#include <cstdio>
#include <stdexcept>

int main(int argc, char** argv) try {
  const shardgrad::Context context(argc, argv);
  const logreg::Data data = logreg::make_data(0.001);
  const bool is_right = static_cast<bool>(logreg::objective_check_grad(logreg::make_theta(data), data));
  std::printf("the gradient is %s, from %zu stages on a GPU\n", is_right ? "right" : "wrong",
              shardgrad::detail::device_traffic().stages);
} catch (const std::runtime_error& error) {
  std::puts(error.what());
}
