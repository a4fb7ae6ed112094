// Stages over the elements of a layout.
#include "exec/reduction.h"
#include "exec/threads.h"

#include <shardgrad/exec/collective_call.h>

#include <algorithm>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

/// Where the `index`-th of `count` nearly equal runs of [0, size) starts.
std::size_t cut(std::size_t size, std::size_t count, std::size_t index) {
  return index * (size / count) + std::min(index, size % count);
}

std::size_t threads_for(const Layout& layout) { return partition_of(layout).rank_local ? 1 : session().threads(); }
bool is_in_blocks(const Layout& layout) { return !partition_of(layout).rank_local && reproducible(); }

/// How one rank's part of a layout is cut into chunks.
class Chunking {
public:
  Chunking(const Partition& partition, std::size_t offset, std::size_t size, std::size_t most)
      : offset_(offset), size_(size) {
    if (size == 0) return;
    if (partition.rank_local) {
      count_ = 1;
    } else if (reproducible()) {
      block_ = partition.block;
      count_ = (offset + size - 1) / block_ + 1 - offset / block_;
    } else {
      count_ = std::min(size, most);
    }
  }
  explicit Chunking(const Layout& layout)
      : Chunking(partition_of(layout), layout.offset(), layout.local_size(), threads_for(layout)) {}

  std::size_t count() const { return count_; }
  Chunk at(std::size_t ordinal) const { return {start(ordinal), start(ordinal + 1), ordinal}; }
  /// Orders the chunks of all ranks. In reproducible mode it is the block's number.
  std::size_t leaf(const Chunk& chunk) const { return (offset_ + chunk.begin) / std::max<std::size_t>(block_, 1); }

private:
  std::size_t start(std::size_t ordinal) const {
    if (block_ == 0) return cut(size_, count_, ordinal);
    return std::clamp((offset_ / block_ + ordinal) * block_, offset_, offset_ + size_) - offset_;
  }

  std::size_t offset_;
  std::size_t size_;
  std::size_t count_ = 0;
  /// 0 unless chunks are fixed blocks.
  std::size_t block_ = 0;
};

/// Each worker takes one run of consecutive chunks.
void run_all_chunks(const Layout& layout, Reduction& reduction) {
  const Chunking chunks(layout);
  const std::size_t busy = std::min(chunks.count(), reduction.workers());
  run_each(busy, reduction.workers(), [&](std::size_t worker) {
    const std::size_t end = cut(chunks.count(), busy, worker + 1);
    for (std::size_t ordinal = cut(chunks.count(), busy, worker); ordinal < end; ++ordinal) {
      const Chunk chunk = chunks.at(ordinal);
      if (!reduction.run(worker, chunks.leaf(chunk), chunk)) return;
    }
  });
}

/// Returns whether the stage is rank-local.
bool begin_stage(CollectiveCall& call, const Layout& layout, bool merges) {
  require_usable(layout);
  const Partition& partition = partition_of(layout);
  if (partition.rank_local) return true;
  call.compare("the layout of the elements", layout);
  if (merges && !partition.aligned && reproducible())
    throw std::logic_error("shardgrad: a reproducible sum needs a layout from stage_layout");
  return false;
}

CollectiveCall call_over(const Layout& layout) {
  return CollectiveCall("an operation over elements", !partition_of(layout).rank_local);
}

Layout layout_of_chunks(const Layout& layout, std::size_t most_on_rank) {
  const Partition& elements = partition_of(layout);
  const auto chunks_of = [&](int part) {
    return Chunking(elements, elements.start(part), elements.count(part), most_on_rank).count();
  };
  Partition chunks = elements;
  chunks.block = chunks.unit = 1;
  chunks.aligned = true;

  // An even layout has evenly spread chunks, which need no list of starts.
  const bool in_blocks = is_in_blocks(layout);
  if (elements.parts == 1) {
    chunks.starts = nullptr;
    chunks.size = chunks_of(0);
  } else if (!elements.starts && in_blocks && elements.unit == elements.block) {
    chunks.size = (elements.size + elements.block - 1) / elements.block;
  } else if (!elements.starts && !in_blocks && elements.unit == 1) {
    chunks.size = std::min(elements.size, most_on_rank * static_cast<std::size_t>(elements.parts));
  } else {
    std::vector<std::size_t> starts{0};
    for (int part = 0; part < elements.parts; ++part) starts.push_back(starts.back() + chunks_of(part));
    chunks.size = starts.back();
    chunks.starts = std::make_shared<const std::vector<std::size_t>>(std::move(starts));
  }
  return Layout(std::move(chunks));
}

} // namespace

std::size_t chunk_count(const Layout& layout) { return Chunking(layout).count(); }

Layout chunk_layout(const Layout& layout) { return layout_of_chunks(layout, threads_for(layout)); }

Layout fine_chunk_layout(const Layout& layout) {
  const Partition& elements = partition_of(layout);
  if (elements.rank_local || !session().devices().are_in_use()) return chunk_layout(layout);
  constexpr std::size_t shortest = 64, most = 8192; // Every rank folds all the chunks' results.
  const std::size_t wanted = std::min(elements.size / shortest / static_cast<std::size_t>(elements.parts), most);
  return layout_of_chunks(layout, std::max(wanted, session().threads()));
}

std::size_t chunk_length(const Layout& layout, const Layout& chunks) {
  return is_in_blocks(layout) ? partition_of(layout).block
                              : layout.local_size() / std::max<std::size_t>(chunks.local_size(), 1);
}

std::size_t longer_chunks(const Layout& layout, const Layout& chunks) {
  return is_in_blocks(layout) ? 0 : layout.local_size() % std::max<std::size_t>(chunks.local_size(), 1);
}

void run_chunks(const Layout& layout, std::span<double> sums, ChunkBody body) {
  run_chunks_deferred(layout, sums, sums.size(), body);
}

void run_chunks_deferred(const Layout& layout, std::span<double> sums, std::size_t reduced, ChunkBody body) {
  CollectiveCall call = call_over(layout);
  reduce_sums(begin_stage(call, layout, !sums.empty()), sums, reduced, body,
              [&](Reduction& reduction) { run_all_chunks(layout, reduction); });
}

bool ranks_are_in_step() { return !in_body() && ranks() > 1 && session().comm().calls().are_in_step(); }

void run_chunks_alone(const Layout& layout, std::span<double> sums, ChunkBody body) {
  CollectiveCall call = call_over(layout);
  const bool rank_local = begin_stage(call, layout, !sums.empty());
  session().comm().calls().postpone_claims();
  reduce_sums(rank_local, sums, 0, body, [&](Reduction& reduction) {
    reduction.stay_on_rank();
    run_all_chunks(layout, reduction);
  });
}

std::size_t share_count(std::size_t steps) {
  constexpr std::size_t shortest = std::size_t{1} << 14;
  return in_body() || steps < 2 * shortest ? 1 : session().threads();
}

void run_shares(std::size_t shares, FunctionRef<void(std::size_t)> work) {
  if (shares == 1) return work(0);
  std::vector<Failure> failures(shares);
  run_each(shares, shares, [&](std::size_t share) { failures[share].guard(share, [&] { work(share); }); });
  for (const Failure& each : failures)
    if (each) std::rethrow_exception(each.error);
}

void run_first_chunk(const Layout& layout, std::span<double> sums, std::size_t reduced, ChunkBody body) {
  CollectiveCall call = call_over(layout);
  reduce_sums(begin_stage(call, layout, !sums.empty()), sums, reduced, body,
              [&](Reduction& reduction) { reduction.run(0, layout.offset(), {0, layout.local_size(), 0}); });
}

Bytes fold_chunks(const Layout& layout, FoldChunk fold, Merge merge) {
  CollectiveCall call = call_over(layout);
  Reduction reduction(begin_stage(call, layout, true), fold, merge);
  run_all_chunks(layout, reduction);
  return reduction.finish();
}

} // namespace shardgrad::detail
