#include "device/products.h"

#include "device/cublas.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

namespace shardgrad::detail {
namespace {

using Step = std::ptrdiff_t;
using Counts = std::array<std::size_t, 3>;
enum Axis : unsigned { of_elements, of_columns, of_rows };

std::array<Product::Operand*, 3> operands_of(Product& product) {
  return {&product.target, &product.left, &product.right};
}

/// Where an operand is once the arrays of so many slots are interleaved.
Product::Operand interleaved(Product::Operand x, unsigned element_axis, std::size_t slots) {
  if (!x.is_by_slot) return x;
  x.place *= slots;
  for (Step& step : x.steps) step *= static_cast<Step>(slots);
  x.steps[element_axis] = 1;
  return x;
}

bool stays_within(const Window& window, Step offset, const Product::Operand& x, const Counts& counts, Step size) {
  Step lowest = offset, highest = offset + size;
  for (unsigned axis = x.is_by_slot ? 1 : 0; axis < 3; ++axis) {
    Step reach = 0;
    if (__builtin_mul_overflow(x.steps[axis], static_cast<Step>(counts[axis] - 1) * size, &reach)) return false;
    (reach < 0 ? lowest : highest) += reach;
  }
  return lowest >= 0 && static_cast<Word>(highest) <= window.bytes;
}

/// The target's closest entries come first, and last an axis that is summed over or that has one index.
std::array<unsigned, 3> order_of_axes(const Product::Operand& target, const Counts& counts) {
  const auto is_summed = [&](unsigned axis) { return target.steps[axis] == 0 && counts[axis] > 1; };
  const auto is_single = [&](unsigned axis) { return counts[axis] <= 1; };
  std::array<unsigned, 3> axes{of_elements, of_columns, of_rows};
  auto last = std::ranges::find_if(axes, is_summed);
  if (last == axes.end()) last = std::ranges::find_if(axes, is_single);
  std::rotate(last, last + 1, axes.end());
  const auto distance = [&](unsigned axis) { return std::pair(is_single(axis), std::abs(target.steps[axis])); };
  if (distance(axes[1]) < distance(axes[0])) std::swap(axes[0], axes[1]);
  return axes;
}

bool are_distinct(const Product::Operand& target, std::size_t first_count, std::size_t second_count) {
  const Step first = std::abs(target.steps[0]), second = std::abs(target.steps[1]);
  return (first_count <= 1 || first > 0) &&
         (second_count <= 1 || second >= std::max<Step>(1, first * static_cast<Step>(first_count)));
}

bool is_row(const Product& product, const Product::Operand& x) {
  return !x.is_by_slot && x.steps[product.element_axis] != 0;
}

/// Where a sum runs along an element's row, neighbouring threads share it, so that they read neighbouring numbers.
unsigned team_for(const Product& product) {
  const auto is_along_row = [&](const Product::Operand& x) { return is_row(product, x) && std::abs(x.steps[2]) == 1; };
  const unsigned length = product.counts[2];
  if (product.element_axis == 2 || length < 4 || !(is_along_row(product.left) || is_along_row(product.right))) return 1;
  return length <= 128 ? 8 : length <= 2048 ? warp_threads : block_threads;
}

std::optional<DeviceMatrix> as_matrix(Word place, Step row_step, Step column_step, std::size_t rows,
                                      std::size_t columns) {
  const auto fits = [](Step leading, std::size_t least) {
    return leading >= static_cast<Step>(least) && leading <= INT_MAX;
  };
  if (row_step == 1 && fits(column_step, rows)) return DeviceMatrix{place, static_cast<int>(column_step)};
  if (column_step == 1 && fits(row_step, columns)) return DeviceMatrix{place, static_cast<int>(row_step), true};
  return std::nullopt;
}

std::optional<DeviceProduct> as_library_product(const Product& product, std::size_t elements) {
  Counts counts{product.counts[0], product.counts[1], product.counts[2]};
  counts[product.element_axis] = elements;
  const bool is_swapped = product.left.steps[1] != 0;
  const Product::Operand &a = is_swapped ? product.right : product.left, &b = is_swapped ? product.left : product.right;
  const auto target = as_matrix(product.target.place, product.target.steps[0], product.target.steps[1], counts[0],
                                counts[1]),
             left = as_matrix(a.place, a.steps[0], a.steps[2], counts[0], counts[2]),
             right = as_matrix(b.place, b.steps[2], b.steps[1], counts[2], counts[1]);
  if (a.steps[1] != 0 || b.steps[0] != 0 || !target || target->is_transposed || !left || !right) return std::nullopt;
  const auto side = [&](unsigned k) { return static_cast<int>(counts[k]); };
  return DeviceProduct{*target, *left, *right, side(0), side(1), side(2), product.of_floats};
}

} // namespace

std::optional<PlannedProduct> PlannedProduct::plan(const Kernel& kernel, const Kernel::Contraction& contraction,
                                                   std::span<const Word> inputs, std::span<const Window> windows,
                                                   std::size_t elements) {
  PlannedProduct planned;
  Product& product = planned.product_;
  planned.elements_ = elements;
  product.of_floats = contraction.of_floats;
  product.or_zero = contraction.or_zero;
  product.team = 1;
  const Counts counts{elements, inputs[contraction.columns], inputs[contraction.rows]};
  if (counts[1] == 0 || counts[2] == 0) return planned;
  constexpr std::size_t most_entries = INT_MAX / block_threads;
  if (counts[1] > most_entries || counts[2] > most_entries / counts[1]) return std::nullopt;

  const Step size = contraction.of_floats ? sizeof(float) : sizeof(double);
  const auto input = [&](unsigned position) { return static_cast<Step>(inputs[position]); };
  for (unsigned k = 0; const Kernel::Operand& given : {contraction.target, contraction.left, contraction.right}) {
    const Kernel::Use& use = kernel.uses[planned.uses_[k] = given.use];
    const Window& window = windows[given.use];
    const bool is_array = use.kind == Kernel::Use::array;
    const Step offset = input(given.offset) + (is_array ? 0 : static_cast<Step>(inputs[use.input] - window.first));
    Product::Operand& x = *operands_of(product)[k++];
    x = {0, {input(given.element_step) / size, input(given.column_step), input(given.row_step)}, is_array};
    if (offset % size != 0 || input(given.element_step) % size != 0 || !stays_within(window, offset, x, counts, size))
      return std::nullopt;
    product.adds_to_totals |= window.is_among_totals;
    x.place = (is_array ? 0 : window.place) + static_cast<Word>(window.is_among_totals ? offset / size : offset);
  }

  // The order of a sum must not depend on how many elements this rank has.
  const std::array<unsigned, 3> axes =
      order_of_axes(interleaved(product.target, of_elements, 2), {2, counts[1], counts[2]});
  for (Product::Operand* x : operands_of(product))
    std::ranges::copy(std::array{x->steps[axes[0]], x->steps[axes[1]], x->steps[axes[2]]}, x->steps);
  for (unsigned k = 0; k < 3; ++k) {
    if (axes[k] == of_elements) product.element_axis = k;
    else product.counts[k] = static_cast<unsigned>(counts[axes[k]]);
  }
  planned.has_distinct_targets_ =
      are_distinct(interleaved(product.target, product.element_axis, elements), counts[axes[0]], counts[axes[1]]);
  product.team = team_for(product);
  return planned;
}

std::size_t PlannedProduct::row_bytes() const {
  std::size_t longest = 0;
  for (const Product::Operand* x : {&product_.left, &product_.right}) {
    std::size_t reals = is_row(product_, *x) ? 1 : 0;
    for (unsigned k = 0; k < 3; ++k) reals *= k != product_.element_axis && x->steps[k] != 0 ? product_.counts[k] : 1;
    longest = std::max(longest, reals);
  }
  return longest * (product_.of_floats ? sizeof(float) : sizeof(double));
}

Product PlannedProduct::placed(std::span<const Window> windows, std::size_t slots) const {
  Product product = product_;
  for (unsigned k = 0; k < 3; ++k) {
    Product::Operand& x = *operands_of(product)[k];
    x = interleaved(x, product.element_axis, slots);
    if (x.is_by_slot) x.place += windows[uses_[k]].place;
  }
  return product;
}

Product PlannedProduct::for_kernel(std::span<const Window> windows, const Launch& launch, bool is_reproducible) const {
  Product product = placed(windows, launch.slots);
  const bool is_shared_by_blocks =
      product.adds_to_totals ? launch.copy_step == 0 : product.target.steps[product.element_axis] == 0;
  product.is_contended = !has_distinct_targets_ || is_shared_by_blocks;
  if (is_reproducible && !has_distinct_targets_) product.team = 0;
  return product;
}

bool PlannedProduct::suits_library(std::span<const Window> windows) const {
  constexpr int shortest_side = 8;
  const std::size_t elements = std::min(elements_, most_library_elements);
  const auto call = as_library_product(placed(windows, round_up(elements, warp_threads)), elements);
  return has_distinct_targets_ && call && std::min({call->rows, call->columns, call->depth}) >= shortest_side;
}

void PlannedProduct::run_in_library(std::span<const Window> windows, const Launch& launch) const {
  Product product = placed(windows, launch.slots);
  const Word size = product.of_floats ? sizeof(float) : sizeof(double);
  if (product.adds_to_totals) product.target.place = reinterpret_cast<Word>(launch.totals + product.target.place);
  for (Product::Operand* x : operands_of(product))
    if (!x->is_by_slot)
      x->place += launch.begin * static_cast<Word>(x->steps[product.element_axis]) *
                  (x == &product.target && product.adds_to_totals ? sizeof(double) : size);
  DeviceProduct call = as_library_product(product, launch.end - launch.begin).value();
  Gpu& gpu = *Gpu::opened();
  ++gpu.traffic.library_products;
  if (!product.adds_to_totals || !product.of_floats) return run_in_cublas(call);

  // Totals are doubles, whatever is added to them.
  const auto rows = static_cast<std::size_t>(call.rows), columns = static_cast<std::size_t>(call.columns);
  const Buffer floats(rows * columns * sizeof(float));
  const DeviceMatrix totals = std::exchange(call.target, {floats.place(), call.rows});
  call.overwrites = true;
  run_in_cublas(call);
  gpu.backend.add_floats(reinterpret_cast<double*>(totals.place), static_cast<std::size_t>(totals.leading),
                         floats.data<float>(), rows, columns);
}

} // namespace shardgrad::detail
