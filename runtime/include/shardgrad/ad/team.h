// What generated code calls for the program's own OpenMP.
#pragma once

#include <shardgrad/ad/tape.h>
#include <shardgrad/exec/openmp.h>

#include <cstdint>

namespace shardgrad::detail {

/// How many threads a parallel loop has work for, counted in multiplications. `most` is zero for no limit. In
/// reproducible mode the answer does not depend on the threads that there are.
std::size_t count_shares(double work, std::size_t most);

/// The placement of a stage whose elements are cut into so many chunks. It lives as long as the tape.
void* plan_team(Tape& tape, std::size_t shares, std::size_t chunks);
/// The chunk's adjoint will add to the shadows of these bytes, so it must not run beside another that does.
void note_reach(void* plan, std::size_t chunk, const void* base, std::ptrdiff_t first, std::ptrdiff_t last);
/// No two of the chunks' adjoints may run at once.
void reverse_in_order(void* plan);

struct LaterAddition {
  void* place;
  std::uint64_t term;
  void (*add)(const LaterAddition&);
};
/// Those of the chunk that this thread runs. They are made in the chunks' order, so the result repeats.
inline constinit thread_local std::vector<LaterAddition>* later_additions = nullptr;

template <class T> void add_later(void* place, T term) {
  const auto add = [](const LaterAddition& each) {
    store(each.place, static_cast<T>(load<T>(each.place) + load<T>(&each.term)));
  };
  later_additions->push_back({place, 0, add});
  store(&later_additions->back().term, term);
}

} // namespace shardgrad::detail
