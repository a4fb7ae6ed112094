// The moves of <shardgrad/device/moves.h>, for elements that are on the host or have to come there.
#pragma once

#include <shardgrad/device/moves.h>

namespace shardgrad::detail {

void move_on_host(const Route& route, const Move& move);
void take_on_host(const Lookup& lookup, const Move& move);
void sum_on_host(const Lookup& lookup, const Move& move);

/// Has `add_up` add to the reals of `move.to` as doubles. It gets null if there are none.
void add_as_doubles(const Move& move, FunctionRef<void(double* totals)> add_up);

inline std::size_t real_size(const Move& move) { return move.of_floats ? sizeof(float) : sizeof(double); }
inline std::size_t reals_in_element(const Move& move) { return move.element_size / real_size(move); }

} // namespace shardgrad::detail
