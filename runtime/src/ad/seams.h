// A rolled container may share the shadow of its argument, so the adjoints of neighbouring chunks add to the same
// reals. Each chunk therefore leaves its first few elements, its *head*, until the chunk before it is out of their way.
// That also fixes the order of the additions.
#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

namespace shardgrad::detail {

class Seams {
public:
  /// A head is twice as long as an element reaches.
  Seams(std::size_t chunks, std::size_t shortest_chunk, std::size_t head)
      : progress_(chunks), needed_(shortest_chunk >= 2 * head ? Progress::all_but_head : Progress::all) {}

  /// Chunks are dealt to threads in ascending order, so this cannot wait for ever.
  void wait_before_head(std::size_t chunk) {
    advance(chunk, Progress::all_but_head);
    if (chunk == 0) return;
    for (Progress seen; (seen = progress_[chunk - 1].load()) < needed_;) progress_[chunk - 1].wait(seen);
  }

  /// Also after an exception.
  void finish(std::size_t chunk) { advance(chunk, Progress::all); }

private:
  enum class Progress { none, all_but_head, all };

  void advance(std::size_t chunk, Progress progress) {
    progress_[chunk] = progress;
    progress_[chunk].notify_all();
  }

  std::vector<std::atomic<Progress>> progress_;
  Progress needed_;
};

} // namespace shardgrad::detail
