// How the chunks of a parallel loop are dealt to this rank's threads.
#pragma once

#include <shardgrad/ad/tape.h>
#include <shardgrad/exec/stage.h>

namespace shardgrad::detail {

class TeamPlan {
public:
  TeamPlan(std::size_t threads, std::size_t chunks) : threads_(threads), rounds_(chunks) {}

  std::size_t chunks() const { return rounds_.size(); }
  void note_reach(std::size_t chunk, std::uintptr_t first, std::uintptr_t last);
  void reverse_in_order() { is_in_order_ = true; }

  /// Each runs `body` for every chunk of `size` elements, and leaves the sum of their partials in `totals`.
  void run_forward(Tape& tape, std::size_t size, std::span<double> totals, ChunkBody body);
  void run_backward(Tape& tape, std::size_t size, std::span<double> totals, ChunkBody body) const;

private:
  struct Reach {
    std::uintptr_t first, last;
    std::size_t chunk;
  };

  void choose_rounds();
  void run(Tape& tape, std::size_t size, std::span<double> totals, ChunkBody body, bool is_backward) const;

  std::size_t threads_;
  std::vector<std::size_t> rounds_; // in which each chunk's adjoint runs
  std::vector<Reach> reaches_;
  bool is_in_order_ = false;
};

} // namespace shardgrad::detail
