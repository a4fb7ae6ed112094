// Stages whose result is not a fixed number of doubles. Partial results travel encoded.
#pragma once

#include <shardgrad/exec/stage.h>

namespace shardgrad::detail {

/// Writes one chunk's result into an empty buffer.
using FoldChunk = FunctionRef<void(const Chunk&, Bytes& result)>;
/// Replaces `left` with its combination with `right`, which came from later elements.
using Merge = FunctionRef<void(Bytes& left, const Bytes& right)>;

/// Collective: merges the results of all chunks, in order. The layout must not be empty.
Bytes fold_chunks(const Layout& layout, FoldChunk fold, Merge merge);
/// The same for `n` > 0 tasks handed out on demand. `merge` must commute.
Bytes fold_tasks(std::size_t n, FoldChunk fold, Merge merge);

/// Runs `fold_chunks` or `fold_tasks` on values: `fold(chunk)` returns one, and `merge(left, right)` updates `left`.
template <class Value, class Run, class Domain, class Fold, class Combine>
Value fold_encoded(Run run, const Domain& domain, Fold& fold, Combine& merge) {
  const auto fold_bytes = [&](const Chunk& chunk, Bytes& result) { encode<Value>(result, fold(chunk)); };
  const auto merge_bytes = [&](Bytes& left, const Bytes& right) {
    auto value = decoded<Value>(left);
    merge(value, decoded<Value>(right));
    left.clear();
    encode(left, value);
  };
  return decoded<Value>(run(domain, fold_bytes, merge_bytes));
}

template <class Value, class Fold, class Combine> Value fold_values(const Layout& layout, Fold fold, Combine merge) {
  if (in_body()) return fold(Chunk{0, layout.size(), 0});
  return fold_encoded<Value>(fold_chunks, layout, fold, merge);
}

} // namespace shardgrad::detail
