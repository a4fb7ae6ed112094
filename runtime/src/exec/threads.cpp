#include "exec/threads.h"

#include <omp.h>

namespace shardgrad::detail {

int usable_cores() { return omp_get_num_procs(); }

void run_team(std::size_t wanted, FunctionRef<void(std::size_t thread, std::size_t team)> work) {
  if (wanted <= 1) return work(0, 1);
#pragma omp parallel num_threads(static_cast<int>(wanted))
  work(static_cast<std::size_t>(omp_get_thread_num()), static_cast<std::size_t>(omp_get_num_threads()));
}

void run_each(std::size_t count, std::size_t threads, FunctionRef<void(std::size_t index)> work) {
  // The whole team even for a few indices, because GCC's OpenMP ends the threads that a team leaves out.
  run_team(count <= 1 ? 1 : threads, [&](std::size_t thread, std::size_t team) {
    for (std::size_t index = thread; index < count; index += team) work(index);
  });
}

} // namespace shardgrad::detail
