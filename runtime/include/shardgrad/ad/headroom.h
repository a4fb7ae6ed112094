// Whether more values can be saved. The system would sooner kill a process than refuse it memory, so this looks ahead.
#pragma once

#include <shardgrad/support/memory_limit.h>

#include <cstddef>

namespace shardgrad::detail {

/// Keeps count of the memory that all tapes hold.
void note_held(std::size_t bytes);
void note_freed(std::size_t bytes);
/// Whether tapes can grow by this much and leave enough for the rest of the program.
bool has_room_for(std::size_t bytes);

/// What to add to `capacity` bytes: as much again at first, and later no more than `has_room_for` leaves to spare.
std::size_t growth_from(std::size_t capacity, std::size_t least);

/// Throws a std::runtime_error that suggests SG_CHECKPOINT.
[[noreturn]] void throw_out_of_memory();

} // namespace shardgrad::detail
