// Goes wrong in the way that its argument names. CMakeLists.txt says what each job must print as it fails.
#include <shardgrad/data/gather.h>
#include <shardgrad/data/roll.h>
#include <shardgrad/ops/sum.h>
#include <shardgrad/ops/tasks.h>

#if SHARDGRAD_TEST_MPI
#include <shardgrad/mpi.h>
#endif

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace sg = shardgrad;

namespace {

double some_sum() {
  return sg::map_reduce(sg::range(100), [](std::size_t) { return 1.0; });
}

void run(std::string_view fault, int argc, char** argv) {
  if (fault == "no_context") {
    some_sum();
    return;
  }
#if SHARDGRAD_TEST_MPI
  if (fault == "throws_when_embedded") {
    MPI_Init(&argc, &argv);
    const sg::Context joined(MPI_COMM_WORLD);
    if (sg::rank() == 1) throw std::runtime_error("the disk is on fire");
    some_sum();
  }
#endif
  const sg::Context context(argc, argv);
  const auto values = sg::shard(std::vector<double>(10));
  some_sum();
  if (fault == "all_throw") throw std::runtime_error("the disk is on fire");
  if (fault == "all_exit") std::exit(0);
  if (fault == "exits_in_a_task")
    sg::pmap_reduce(100, [](std::size_t task) { return task == 1 ? std::exit(0), 0 : 1; });
  if (fault == "root_returns_before_tasks") {
    if (sg::rank() != 0) sg::pmap_reduce(100, [](std::size_t) { return 1.0; });
    return;
  }
  if (fault.starts_with("one_")) { // as in a generated function, once the ranks have met
    const sg::detail::CollectiveCall call("solve");
    some_sum();
    const int steps = sg::rank() == 1 ? (fault == "one_rolls_less" ? 1 : 0) : 2;
    for (int step = 0; step < steps; ++step) sg::roll(values, 1);
    if (fault == "one_rolls_further" && steps == 0) sg::roll(values, 2);
  }
  if (sg::rank() == 1) {
    if (fault == "returns_early") return;
    if (fault == "exits_early") std::exit(0);
    if (fault.starts_with("throws")) throw std::runtime_error("the disk is on fire");
    if (fault == "is_killed") std::raise(SIGKILL);
    if (fault == "different_operations") sg::gather(values);
  } else if (fault == "throws_while_others_compute") {
    sleep(600);
  }
  some_sum();
}

} // namespace

int main(int argc, char** argv) {
  const std::string_view fault = argc > 1 ? argv[1] : "";
  if (fault == "throws_uncaught") {
    run(fault, argc, argv);
    return 0;
  }
  try {
    run(fault, argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "caught: %s\n", error.what());
    return 1;
  }
}
