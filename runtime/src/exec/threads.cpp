#include "exec/threads.h"

#include "support/control_groups.h"
#include "support/environment.h"
#include "support/process.h"

#include <shardgrad/exec/openmp.h>

#include <omp.h>

#include <algorithm>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

namespace shardgrad::detail {
namespace {

// In a forked process, GCC's OpenMP would wait for ever for the threads that it had in the parent.
void run_on_new_threads(std::size_t wanted, FunctionRef<void(std::size_t thread, std::size_t team)> work) {
  std::promise<std::size_t> started;
  const std::shared_future<std::size_t> team = started.get_future();
  std::vector<std::jthread> others;
  others.reserve(wanted);
  try {
    for (std::size_t thread = 1; thread < wanted; ++thread)
      others.emplace_back([work, thread, team] { work(thread, team.get()); });
  } catch (const std::system_error&) { // The team is then smaller.
  }
  started.set_value(others.size() + 1);
  work(0, team.get());
}

} // namespace

int default_threads(int ranks_sharing_cores) {
  // Ranks that are pinned to different cores still share their container's quota.
  const auto neighbours = std::max(static_cast<std::size_t>(ranks_sharing_cores), launched_on_this_machine());
  const int cores = omp_get_num_procs() / ranks_sharing_cores;
  return std::max(1, static_cast<int>(std::min<double>(cores, cpu_quota() / static_cast<double>(neighbours))));
}

void run_team(std::size_t wanted, FunctionRef<void(std::size_t thread, std::size_t team)> work) {
  if (wanted <= 1) return work(0, 1);
  if (is_forked()) return run_on_new_threads(wanted, work);
  // If a second OpenMP library answers these queries, every thread is told that it is alone.
  const std::thread::id caller = std::this_thread::get_id();
#pragma omp parallel num_threads(static_cast<int>(wanted))
  if (omp_get_thread_num() != 0 || std::this_thread::get_id() == caller)
    work(static_cast<std::size_t>(omp_get_thread_num()), static_cast<std::size_t>(omp_get_num_threads()));
}

std::size_t number_of_thread() { return static_cast<std::size_t>(omp_get_thread_num()); }
std::size_t size_of_team() { return static_cast<std::size_t>(omp_get_num_threads()); }
bool is_in_team() { return omp_in_parallel() != 0; }

std::size_t size_of_new_team(std::size_t requested) {
  if (omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  return std::min(requested > 0 ? requested : static_cast<std::size_t>(omp_get_max_threads()),
                  static_cast<std::size_t>(omp_get_thread_limit()));
}

void run_each(std::size_t count, std::size_t threads, FunctionRef<void(std::size_t index)> work) {
  // The whole team even for a few indices, because GCC's OpenMP ends the threads that a team leaves out.
  run_team(count <= 1 ? 1 : threads, [&](std::size_t thread, std::size_t team) {
    for (std::size_t index = thread; index < count; index += team) work(index);
  });
}

} // namespace shardgrad::detail
