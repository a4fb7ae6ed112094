// What a generated .cu file includes: the kernel that runs a body over a batch of elements.
#pragma once

#include <shardgrad/ad/warnings.h>
#include <shardgrad/cuda/backend.h>
#include <shardgrad/cuda/element.h>
#include <shardgrad/cuda/products.h>

#include <array>
#include <cstring>

// A body that gives up returns from the middle of a branch, and a step may have no use for a value.
#ifdef __CUDACC__
#define SG_BEGIN_KERNELS _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 111, 128, 177, 186, 549, 550")
#define SG_END_KERNELS _Pragma("nv_diagnostic pop")
#else
#define SG_BEGIN_KERNELS SG_BEGIN_GENERATED
#define SG_END_KERNELS SG_END_GENERATED
#endif

namespace shardgrad::detail::kernel {

/// The base of a generated body, which adds `step`. An element's frame has the body's sums, and then the values that
/// one step leaves for another.
template <unsigned Sums, unsigned FrameWords, unsigned Windows, unsigned Inputs, class... ProductReals> struct Body {
  static constexpr unsigned sums = Sums, frame_words = FrameWords;
  static constexpr bool has_products = sizeof...(ProductReals) > 0;
  /// On one processor at a time. Products wait for memory and need many threads; other work needs registers.
  static constexpr unsigned fewest_blocks = !has_products ? 1 : Sums + FrameWords <= 8 ? 3 : 2;

  struct Arguments {
    Launch launch;
    alignas(Word) std::byte rest[Windows * sizeof(Window) + (Inputs + 1) * sizeof(Word)];

    SG_DEVICE_INLINE void* window(unsigned k) const { return as<void>(rest + k * sizeof(Window)); }
    template <class T> SG_DEVICE_INLINE T input(unsigned k) const {
      return load<T>(rest + Windows * sizeof(Window) + k * sizeof(Word));
    }
  };

  SG_DEVICE_INLINE static void multiply(const Product& product, [[maybe_unused]] auto... more) {
    ((product.of_floats == (sizeof(ProductReals) == sizeof(float)) ? TileProduct<ProductReals>(product, more...).run()
                                                                   : void()),
     ...);
  }
};

/// Where every array of an element's own seems to start.
SG_DEVICE_INLINE void* array_origin() { return reinterpret_cast<void*>(own_memory); }

extern __shared__ double shared_totals[];

/// Between launches, an element's part of the frame waits in its slot.
template <class B>
SG_DEVICE_INLINE void swap_frame(const Launch& launch, const Tape& tape, double* frame, bool leaves) {
  SG_UNROLL()
  for (unsigned k = B::sums; k != B::sums + B::frame_words; ++k) {
    Word& kept = tape.in_slot(launch.frames, k - B::sums);
    if (leaves) kept = load<Word>(frame + k);
    else store(frame + k, kept);
  }
}

template <class B>
SG_DEVICE_INLINE void run_tile(const typename B::Arguments& arguments, const Tile& tile, double* totals,
                               double* frame) {
  const Launch& launch = arguments.launch;
  Tape tape(launch, totals);
  bool runs = threadIdx.x < tile.count;
  if (runs) tape.begin(tile.first_slot + threadIdx.x);
  if (runs && launch.first_step > 0) swap_frame<B>(launch, tape, frame, false);
  for (unsigned step = B::has_products ? launch.first_step : 0;; ++step) {
    if (runs && !(runs = B::step(tape, step, frame, tile.first_element + threadIdx.x, arguments))) tape.fail();
    if (!B::has_products || step + 1 == launch.last_step) break;
    __syncthreads();
    B::multiply(launch.products[step], tile, totals, launch.status);
    __syncthreads();
  }
  if (!runs || !launch.suspends) return;
  tape.suspend();
  if (launch.frames) swap_frame<B>(launch, tape, frame, true);
}

template <class B>
__global__ void __launch_bounds__(block_threads, B::fewest_blocks)
    run_body(const __grid_constant__ typename B::Arguments arguments) {
  const Launch& launch = arguments.launch;
  // An element that has given up must not be resumed.
  if (launch.first_step > 0 && __syncthreads_or(*as<volatile unsigned>(launch.status) & failures)) return;
  double* const copy = launch.totals + blockIdx.x * launch.copy_step;
  const std::size_t in_shared_memory = launch.sums_in_shared_memory ? launch.total_count : 0;
  for (std::size_t k = threadIdx.x; k < in_shared_memory; k += block_threads) shared_totals[k] = 0;
  __syncthreads();

  double frame[B::sums + B::frame_words + 1] = {};
  const std::size_t begin = launch.begin + blockIdx.x * launch.per_block;
  const std::size_t end = begin + launch.per_block < launch.end ? begin + launch.per_block : launch.end;
  for (std::size_t first = begin; first < end; first += launch.tile) {
    const Tile tile{first, launch.has_slot_for_each_element ? first - launch.begin : blockIdx.x * launch.tile,
                    end - first < launch.tile ? static_cast<unsigned>(end - first) : launch.tile};
    run_tile<B>(arguments, tile, launch.sums_in_shared_memory ? shared_totals : copy, frame);
  }

  __syncthreads();
  for (std::size_t k = B::sums + threadIdx.x; k < in_shared_memory; k += block_threads) copy[k] += shared_totals[k];
  SG_UNROLL()
  for (int k = 0; k < int{B::sums}; ++k)
    if (const double sum = team_sum<block_threads>(frame[k]); threadIdx.x == 0) atomicAdd(copy + k, sum);
}

template <class B> void launch_body(unsigned blocks, std::size_t shared_bytes, void* bytes) {
  typename B::Arguments arguments{};
  std::memcpy(&arguments, bytes, sizeof arguments - sizeof(Word));
  launch(run_body<B>, blocks, shared_bytes, arguments);
}

/// The runtime asks this before it launches, so here a kernel also gets leave to use much shared memory.
template <class B> unsigned blocks_per_processor(std::size_t shared_bytes) {
  constexpr std::size_t always_allowed = 32768;
  if (shared_bytes > always_allowed)
    check(
        cudaFuncSetAttribute(run_body<B>, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shared_bytes)));
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, run_body<B>, block_threads, shared_bytes));
  return static_cast<unsigned>(blocks);
}

template <class B> inline constexpr Kernel::Code code_of{launch_body<B>, blocks_per_processor<B>};

} // namespace shardgrad::detail::kernel
