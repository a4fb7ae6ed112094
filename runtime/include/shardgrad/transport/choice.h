// Which library the ranks of a job talk through. The Python package asks too, before it loads one.
#pragma once

#include <cstdint>

namespace shardgrad::detail {

enum class TransportKind : std::uint8_t { none, mpi, gloo };

// What this build has.
bool has_mpi();
bool has_gloo();

/// From the environment, for a build with those. It may name one that is absent, whose stand-in refuses
/// several ranks. Throws std::invalid_argument for a variable that makes no sense.
TransportKind choose_transport(bool with_mpi, bool with_gloo);

} // namespace shardgrad::detail
