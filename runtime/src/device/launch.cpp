#include "device/launch.h"

#include "device/cublas.h"
#include "device/grid.h"
#include "device/products.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace shardgrad::detail {
namespace {

/// What a run starts with, and changes after each attempt that fails for want of it.
struct Provisions {
  unsigned stack_words, heap_words;
  bool may_use_library;
};

/// One try at running all the elements.
class Attempt {
public:
  Attempt(const DeviceJob& job, const Windows& windows, std::span<const PlannedProduct> products,
          const Provisions& given)
      : job_(job), kernel_(job.kernel), gpu_(*Gpu::opened()), windows_(windows.direct), products_(products) {
    for (const PlannedProduct& each : products)
      in_library_.push_back(given.may_use_library && each.suits_library(windows_) &&
                            !(each.or_zero() && each.writes_rows()) && has_cublas());
    launch_.stack_words = kernel_.has_stack ? given.stack_words : 0;
    launch_.heap_words = kernel_.has_heap || job.resumes ? given.heap_words : 0;
    launch_.has_slot_for_each_element = job.saves || job.resumes || uses_library();
    grid_ = choose_grid(demands(), kernel_, gpu_);

    launch_.per_block = grid_.per_block, launch_.slots = grid_.slots, launch_.tile = grid_.tile;
    launch_.sums_in_shared_memory = grid_.shared_bytes != 0;
    launch_.total_count = job.total_count;
    launch_.copy_step = grid_.copies > 1 || job.leaf_length != 0 ? job.total_count : 0;
    launch_.seed = job.seed;
    launch_.tables = windows.tables().data<WindowTable>();
    launch_.table_count = static_cast<unsigned>(windows.tables().size() / sizeof(WindowTable));
  }

  /// Whether a product that ran in the library may have made a NaN of zero times infinity.
  bool may_miss_zeros() const {
    for (std::size_t k = 0; k < products_.size(); ++k)
      if (in_library_[k] && products_[k].or_zero()) return true;
    return false;
  }

  /// Returns the status.
  unsigned run(DeviceResult& result) {
    const Buffer status(sizeof(unsigned)), arrays = place_arrays(), products = upload_products();
    const Buffer frames(uses_library() ? slot_words(kernel_.frame_words) : 0);
    result.totals = Buffer(grid_.copies * job_.total_count * sizeof(double));
    gpu_.backend.clear(status.data(), status.size());
    launch_.status = status.data<unsigned>(), launch_.totals = result.totals.data<double>();
    launch_.products = products.data<Product>(), launch_.frames = frames.data<Word>();
    result.saved = {grid_.batch, launch_.stack_words, launch_.heap_words, {}};

    for (launch_.begin = 0; launch_.begin < job_.elements; launch_.begin = launch_.end) {
      launch_.end = std::min(launch_.begin + grid_.batch, job_.elements);
      if (result.totals && (launch_.begin == 0 || job_.leaf_length != 0))
        gpu_.backend.clear(launch_.totals, result.totals.size());
      run_batch(result.saved);
      if (launch_.end < job_.elements && (read_status() & failures) != 0) break;
      if (job_.leaf_length != 0) download_subtrees(result.subtrees);
    }
    if (job_.leaf_length == 0) sum_copies(0, grid_.copies);
    return read_status();
  }

private:
  bool uses_library() const { return std::ranges::count(in_library_, true) > 0; }
  std::size_t slot_words(std::size_t words) const { return words * sizeof(Word) * grid_.slots; }
  std::size_t blocks() const { return parts_in(launch_.end - launch_.begin, grid_.per_block); }

  Demands demands() const {
    Demands demands{.elements = job_.elements,
                    .total_count = job_.total_count,
                    .leaf_length = job_.leaf_length,
                    .slot_bytes = sizeof(Word) * (launch_.stack_words + launch_.heap_words),
                    .row_bytes = 0,
                    .adds_by_thread = kernel_.adds_by_thread && !job_.summed.empty(),
                    .adds_by_block = false,
                    .keeps_slots = launch_.has_slot_for_each_element,
                    .longest_batch = uses_library() ? most_library_elements : job_.elements,
                    .fixed_batch = job_.resumes ? job_.resumes->batch : 0};
    if (demands.keeps_slots) demands.slot_bytes += sizeof(Word) * (state_words + kernel_.frame_words);
    for (std::size_t k = 0; k < windows_.size(); ++k)
      if (kernel_.uses[k].kind == Kernel::Use::array) demands.slot_bytes += windows_[k].bytes;
    for (std::size_t k = 0; k < products_.size(); ++k) {
      if (in_library_[k]) continue;
      demands.row_bytes = std::max(demands.row_bytes, products_[k].row_bytes());
      demands.adds_by_block |= products_[k].adds_to_totals();
    }
    return demands;
  }

  Buffer place_arrays() {
    const auto room_for = [&](std::size_t k) {
      return kernel_.uses[k].kind == Kernel::Use::array ? round_up(windows_[k].bytes * grid_.slots, 256) : 0;
    };
    std::size_t bytes = 0;
    for (std::size_t k = 0; k < windows_.size(); ++k) bytes += room_for(k);
    Buffer arrays(bytes);
    Word next = arrays.place();
    for (std::size_t k = 0; k < windows_.size(); next += room_for(k++))
      if (kernel_.uses[k].kind == Kernel::Use::array) windows_[k].place = next;
    return arrays;
  }

  Buffer upload_products() const {
    std::vector<Product> all;
    for (const PlannedProduct& each : products_)
      all.push_back(each.for_kernel(windows_, launch_, job_.leaf_length != 0));
    return Buffer(all);
  }

  void run_batch(SavedRun& saved) {
    const SavedBatch* const earlier = job_.resumes ? &job_.resumes->batches[launch_.begin / grid_.batch] : nullptr;
    const bool reads_stack_in_place = earlier && earlier->stack.on_device();
    const std::size_t states = launch_.has_slot_for_each_element ? state_words : 0;
    Buffer stack(reads_stack_in_place ? 0 : slot_words(launch_.stack_words));
    Buffer states_and_heap(slot_words(states + launch_.heap_words));
    if (earlier) earlier->states_and_heap.copy_to(states_and_heap);
    if (earlier && !reads_stack_in_place) earlier->stack.copy_to(stack);
    launch_.stack = (reads_stack_in_place ? earlier->stack.on_device() : stack).data<Word>();
    launch_.states = states_and_heap.data<Word>();
    launch_.heap = launch_.states + states * grid_.slots;

    unsigned first = 0;
    for (unsigned k = 0; k < products_.size(); ++k) {
      if (!in_library_[k]) continue;
      if (first == 0 || first < k || !kernel_.products[k].follows_directly) launch_steps(first, k + 1);
      products_[k].run_in_library(windows_, launch_);
      first = k + 1;
    }
    launch_steps(first, static_cast<unsigned>(products_.size()) + 1);

    const bool waits_on_host = grid_.batch < job_.elements;
    if (job_.saves)
      saved.batches.push_back({{std::move(stack), waits_on_host}, {std::move(states_and_heap), waits_on_host}});
  }

  void launch_steps(unsigned first, unsigned last) {
    launch_.first_step = first, launch_.last_step = last;
    launch_.resumes = first > 0 || job_.resumes;
    launch_.suspends = last <= products_.size() || job_.saves;
    std::vector<std::byte> arguments;
    for (const auto part : {std::as_bytes(std::span<const Launch>(&launch_, 1)), std::as_bytes(std::span(windows_)),
                            std::as_bytes(job_.inputs.first(kernel_.passed))})
      arguments.insert(arguments.end(), part.begin(), part.end());
    kernel_.code.launch(static_cast<unsigned>(blocks()), grid_.shared_bytes, arguments.data());
  }

  double* sum_copies(std::size_t first, std::size_t count) {
    double* const sum = launch_.totals + first * job_.total_count;
    if (job_.total_count > 0 && (count > 1 || may_miss_zeros()))
      gpu_.backend.sum_copies(sum, job_.total_count, count, launch_.status);
    return sum;
  }

  /// Leaves merge on the device as far as the fixed tree lets them.
  void download_subtrees(std::map<std::size_t, std::vector<double>>& subtrees) {
    const std::size_t first_ordinal = launch_.begin / job_.leaf_length;
    for (std::size_t block = 0; block < blocks();) {
      const std::size_t leaf = job_.first_leaf + first_ordinal + block;
      const std::size_t count = std::size_t{1} << std::countr_zero(leaf | std::bit_floor(blocks() - block));
      std::vector<double>& totals = subtrees[first_ordinal + block];
      totals.resize(job_.total_count);
      gpu_.download(totals.data(), sum_copies(block, count), totals.size() * sizeof(double));
      block += count;
    }
  }

  unsigned read_status() {
    unsigned status = 0;
    gpu_.download(&status, launch_.status, sizeof status);
    return status;
  }

  const DeviceJob& job_;
  const Kernel& kernel_;
  Gpu& gpu_;
  std::vector<Window> windows_;
  std::span<const PlannedProduct> products_;
  std::vector<bool> in_library_;
  Grid grid_{};
  Launch launch_{};
};

/// False if one element would need more memory than it is sensible to give it. The host then runs it, or says why not.
bool size_arrays(const DeviceJob& job, std::span<Window> windows, std::size_t most_bytes) {
  for (std::size_t k = 0; k < windows.size(); ++k) {
    const Kernel::Use& use = job.kernel.uses[k];
    if (use.kind != Kernel::Use::array) continue;
    if (job.inputs[use.input] > most_bytes / use.item_size) return false;
    windows[k] = {own_memory, job.inputs[use.input] * use.item_size};
  }
  return true;
}

bool grow(unsigned& words, std::size_t most_bytes) {
  constexpr unsigned many = 1024;
  words = std::max(words, 4U) * (words < many ? 4 : 2);
  return words <= most_bytes / sizeof(Word);
}

} // namespace

std::optional<DeviceResult> run_on_device(const DeviceJob& job) {
  const Kernel& kernel = job.kernel;
  auto own_windows = std::make_unique<Windows>(kernel, job.inputs, job.known, job.summed, job.sums);
  Windows& windows = *own_windows;
  const std::size_t most_bytes = std::min(Gpu::opened()->limits.free_bytes / 4, std::size_t{1} << 30);
  if (!size_arrays(job, windows.direct, most_bytes)) return std::nullopt;
  std::vector<PlannedProduct> products;
  for (const Kernel::Contraction& each : kernel.products) {
    const auto planned = PlannedProduct::plan(kernel, each, job.inputs, windows.direct, job.elements);
    if (!planned) return std::nullopt;
    products.push_back(*planned);
  }

  Provisions given{kernel.stack_words, kernel.heap_words, job.leaf_length == 0};
  if (job.resumes)
    given = {job.resumes->stack_words, std::max(job.resumes->heap_words, kernel.has_heap ? given.heap_words : 0),
             given.may_use_library && job.resumes->batch <= most_library_elements};
  while (true) {
    windows.begin();
    DeviceResult result;
    Attempt attempt(job, windows, products, given);
    const unsigned status = attempt.run(result);
    if ((status & failures) == 0 && ((status & is_not_finite) == 0 || !attempt.may_miss_zeros())) {
      result.windows = std::move(own_windows);
      kernel.stack_words = given.stack_words, kernel.heap_words = given.heap_words;
      return result;
    }
    windows.undo();
    if ((status & failures) == 0) given.may_use_library = false;
    if ((status & needs_host) != 0 ||
        ((status & stack_is_full) != 0 && (job.resumes || !grow(given.stack_words, most_bytes))) ||
        ((status & heap_is_full) != 0 && !grow(given.heap_words, most_bytes)))
      return std::nullopt;
  }
}

} // namespace shardgrad::detail
