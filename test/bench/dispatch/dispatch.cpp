// Times a gradient whose body makes a call that is chosen at run time, beside one that makes it directly.
#include "../timing.h"
#include "energies.sg.h"

#include <stdexcept>

int main(int argc, char** argv) {
  const shardgrad::Context context(argc, argv, {.threads = 1});
  const Distances rs =
      shardgrad::map(shardgrad::range(1'000'000), [](std::size_t i) { return 1.5 + std::sin(static_cast<double>(i)); });
  const auto potential = make_potential(true);
  struct Way {
    const char* name;
    std::function<double()> slope;
    double seconds = 1e9;
  };
  std::array<Way, 5> ways{
      {{"a direct call", [&] { return direct_grad(2, 0.7, rs).d_width; }},
       {"a virtual call on an argument, into another file",
        [&] { return by_argument_grad(2, 0.7, rs, potential).d_width; }},
       {"a virtual call on a local that holds the parameters", [&] { return by_local_grad(2, 0.7, rs).d_width; }},
       {"a function pointer", [&] { return by_pointer_grad(2, 0.7, rs, morse).d_width; }},
       {"a `std::function` that holds the parameters", [&] { return by_closure_grad(2, 0.7, rs).d_width; }}}};
  for (int turn = 0; turn < 200; ++turn)
    for (Way& way : ways) way.seconds = std::min(way.seconds, seconds_per_call(1, way.slope));
  for (const Way& way : ways) {
    if (std::abs(way.slope() / ways[0].slope() - 1) > 1e-10) throw std::runtime_error("the gradients differ");
    std::printf("| %s | %.2f | %.2f |\n", way.name, 1e3 * way.seconds, way.seconds / ways[0].seconds);
  }
}
