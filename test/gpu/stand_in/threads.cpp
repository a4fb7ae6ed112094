// The stand-in's blocks. Each thread has a stack of its own, and runs until it has to wait for others. They take their
// turns upward and downward by turns, so that a missing barrier shows.
#include "device_access.h"
#include "sanitizer.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>
#include <sys/mman.h>
#include <ucontext.h>

dim3 threadIdx, blockIdx;

namespace shardgrad::detail::kernel {
thread_local double shared_totals[stand_in::most_shared_bytes / sizeof(double)];
}

namespace stand_in {
namespace {

/// swapcontext would make a system call for each turn, and have the sanitizer clear the whole stack's shadow.
struct Context {
  void* registers[5];
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
};

struct Thread : Context {
  enum State : unsigned char { ready, at_barrier, asks_lanes, meets_lanes, finished };

  State state = finished;
  unsigned bits = 0; // that it brings to a barrier, or the lanes that it meets; afterwards, the answer
  std::uint64_t word = 0;
  std::array<std::uint64_t, 32> words{};
  unsigned line = 0;
};

constexpr unsigned most_threads = 1024, lanes_in_warp = 32;
Context scheduler;
std::array<Thread, most_threads> all_threads;
const std::function<void()>* running = nullptr;
std::map<const void*, std::size_t> allowed_shared_bytes;

[[noreturn]] void fail(const char* problem) {
  std::fprintf(stderr, "stand-in: in block %u, %s\n", blockIdx.x, problem);
  std::abort();
}

void thread_main();

[[noreturn, gnu::noinline]] void jump_to(Context& to, bool is_new) {
  if (!is_new) __builtin_longjmp(to.registers, 1);
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack = {const_cast<void*>(to.stack), 0, to.stack_bytes};
  makecontext(&start, thread_main, 0);
  setcontext(&start);
  std::abort();
}

void arrive(void* saved, bool is_from_scheduler) {
  if (!__sanitizer_finish_switch_fiber) return;
  __sanitizer_finish_switch_fiber(saved, is_from_scheduler ? &scheduler.stack : nullptr,
                                  is_from_scheduler ? &scheduler.stack_bytes : nullptr);
}

[[gnu::noinline]] void switch_to(Context& from, Context& to) {
  const bool is_new = &to != &scheduler && !to.stack;
  if (is_new) {
    to.stack_bytes = std::size_t{1} << 21;
    to.stack =
        mmap(nullptr, to.stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&saved, to.stack, to.stack_bytes);
  if (__builtin_setjmp(from.registers) == 0) jump_to(to, is_new);
  arrive(saved, &from != &scheduler);
}

Thread& wait_as(Thread::State state, unsigned bits = 0) {
  Thread& self = all_threads[threadIdx.x];
  self.state = state, self.bits = bits;
  switch_to(self, scheduler);
  return self;
}

void thread_main() {
  arrive(nullptr, true);
  while (true) (*running)(), wait_as(Thread::finished);
}

unsigned lanes_that(std::span<const Thread> warp, auto test) {
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < warp.size(); ++lane) lanes |= test(warp[lane]) ? 1U << lane : 0;
  return lanes;
}

bool release_lanes(std::span<Thread> warp) {
  const unsigned asking = lanes_that(warp, [](const Thread& each) { return each.state == Thread::asks_lanes; });
  const unsigned meeting = lanes_that(warp, [](const Thread& each) { return each.state == Thread::meets_lanes; });
  std::array<std::uint64_t, lanes_in_warp> words{};
  for (unsigned lane = 0; lane < warp.size(); ++lane) words[lane] = warp[lane].word;
  bool released = false;
  for (Thread& each : warp) {
    if (each.state == Thread::asks_lanes) each.bits = asking;
    else if (each.state == Thread::meets_lanes && (each.bits & ~meeting) == 0) each.words = words;
    else continue;
    each.state = Thread::ready, released = true;
  }
  return released;
}

void release_barrier(std::span<Thread> block) {
  unsigned bits = 0;
  for (const Thread& each : block) {
    if (each.state != Thread::at_barrier || each.line != block[0].line)
      fail("threads wait for others that do not come");
    bits |= each.bits;
  }
  for (Thread& each : block) each.state = Thread::ready, each.bits = bits;
}

void run_block(std::span<Thread> block) {
  static bool goes_up = false;
  for (Thread& each : block) each.state = Thread::ready;
  while (std::ranges::any_of(block, [](const Thread& each) { return each.state != Thread::finished; })) {
    bool released = std::ranges::any_of(block, [](const Thread& each) { return each.state == Thread::ready; });
    for (std::size_t first = 0; first < block.size(); first += lanes_in_warp)
      released |= release_lanes(block.subspan(first, lanes_in_warp));
    if (!released) release_barrier(block);
    goes_up = !goes_up;
    for (unsigned turn = 0; turn < block.size(); ++turn) {
      threadIdx.x = goes_up ? turn : static_cast<unsigned>(block.size()) - 1 - turn;
      if (block[threadIdx.x].state == Thread::ready) switch_to(scheduler, block[threadIdx.x]);
    }
  }
}

} // namespace

cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  allowed_shared_bytes[kernel] = static_cast<std::size_t>(bytes);
  return allowed_shared_bytes[kernel] <= most_shared_bytes ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t run_grid(const void* kernel, unsigned blocks, unsigned threads, std::size_t shared_bytes,
                     const std::function<void()>& run_thread) {
  constexpr std::size_t always_allowed = 40'000; // beside what a kernel declares
  if (blocks == 0 || threads > most_threads || shared_bytes > std::max(always_allowed, allowed_shared_bytes[kernel]))
    return cudaErrorInvalidValue;
  const DeviceAccess access;
  running = &run_thread;
  auto* const shared = reinterpret_cast<std::byte*>(shardgrad::detail::kernel::shared_totals);
  forbid(shared + shared_bytes, most_shared_bytes - shared_bytes);
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
    std::memset(shared, 0xff, shared_bytes);
    run_block(std::span(all_threads).first(threads));
  }
  permit(shared, most_shared_bytes);
  return cudaSuccess;
}

unsigned meet_block(unsigned bits, Place place) {
  all_threads[threadIdx.x].line = place.line();
  return wait_as(Thread::at_barrier, bits).bits;
}

unsigned lanes_here() { return wait_as(Thread::asks_lanes).bits; }

std::array<std::uint64_t, 32> meet_lanes(unsigned lanes, std::uint64_t word) {
  all_threads[threadIdx.x].word = word;
  return wait_as(Thread::meets_lanes, lanes).words;
}

} // namespace stand_in
