// What the runtime asks of a collection.
#pragma once

namespace shardgrad::detail::traits {

/// The traits of a collection add these:
///   Item                    the type of its items, unless they can only be read one by one
///   extent(x)               how many it has, as that is stored. Without `first`, whatever else fixes its shape
///   first(x)                an iterator, which is a pointer if they are contiguous; or else each(x, visit)
///   shape(x)                only if the extent does not fix that
///   refill(x, shape, fill)  if it can be built anew. `fill(first, count)` writes consecutive items
/// If the items are in one array, but with gaps:
///   origin(x)               the start of that array
///   runs(x), run(x, k)      the spans between the gaps
struct Defaults {
  /// In a checkpoint, or null if it is not saved as its items.
  static constexpr const char* name = nullptr;
  /// Sums, vector operations and derivatives reach its items.
  static constexpr bool is_numeric = false;
  /// A member points to its items: the first, or the one at `pointer_to_items(x)`.
  static constexpr bool is_indirect = false;
  /// Others may refer to its items, so a walk may come back to them.
  static constexpr bool is_shared = false;
  static constexpr bool is_sharded = false;
};

} // namespace shardgrad::detail::traits
