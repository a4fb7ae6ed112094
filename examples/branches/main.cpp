#include "dataset.h"
#include "model.sg.h"
#include "program.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace {

std::vector<Layer> random_layers(std::size_t count, std::size_t width) {
  std::vector<Layer> layers(count);
  std::uint64_t stream = 0;
  for (Layer& layer : layers) {
    for (Vector& matrix : layer) {
      matrix = normal_values(width * width, 0, stream++);
      for (double& weight : matrix) weight /= std::sqrt(static_cast<double>(width * count));
    }
  }
  return layers;
}

void train(const Arguments& arguments) {
  const std::size_t width = arguments.count("width"), updates = arguments.count("updates");
  const auto steps = static_cast<int>(arguments.count("steps"));
  std::vector<Layer> layers = random_layers(arguments.count("layers"), width);
  const std::size_t numbers = arguments.count("points") * width;
  const Vector input = normal_values(numbers, 1, 0), target = normal_values(numbers, 1, 1);
  say("%zu layers of 4 branches, width %zu, %s\n\n", layers.size(), width, ranks_in_words().c_str());

  // Deeper stacks move the output further for the same change in each layer.
  const double rate = 4.0 / static_cast<double>(layers.size());
  Stopwatch stopwatch;
  say("%6s %14s\n", "update", "loss");
  for (std::size_t update = 0; update < updates; ++update) {
    const auto g = stopwatch.time([&] { return loss_grad(layers, input, target, width, steps); });
    say("%6zu %14.8f\n", update, g.value);
    sg::axpy(-rate, g.d_layers, layers);
  }
  say("\nloss: %.8f\n", loss(layers, input, target, width, steps));
  say("time per gradient: %.1f ms\n", stopwatch.median_milliseconds());

  // Finite differences run the model many times, so they get lighter branches.
  if (const auto check = loss_check_grad(layers, input, target, width, std::min(steps, 20)); !check)
    throw std::runtime_error((std::ostringstream() << check).str());
  say("the gradient agrees with finite differences\n");
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"branches",
                      "",
                      {{"layers", "16", "layers in the stack"},
                       {"width", "64", "numbers that pass from layer to layer"},
                       {"points", "1", "inputs that pass through together; a GPU needs thousands"},
                       {"steps", "1000", "steps in each branch, which set how heavy it is"},
                       {"updates", "10", "steps of gradient descent"}},
                      train},
                     argc, argv);
}
