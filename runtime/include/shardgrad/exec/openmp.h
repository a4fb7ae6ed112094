// OpenMP's answers, for generated code, which need not be compiled with it.
#pragma once

#include <cstddef>

namespace shardgrad::detail {

std::size_t number_of_thread();
std::size_t size_of_team();
bool is_in_team();
/// How many threads a parallel region would have here. `requested` is zero if it does not say.
std::size_t size_of_new_team(std::size_t requested);

} // namespace shardgrad::detail
