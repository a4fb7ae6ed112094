#include "transport/connect.h"

#include "support/environment.h"

#include <shardgrad/transport/choice.h>

#include <stdexcept>

namespace shardgrad::detail {

TransportKind choose_transport(bool with_mpi, bool with_gloo) {
  const std::string_view asked = text_from_environment("SG_TRANSPORT");
  if (asked == "none") return TransportKind::none;
  if (asked == "mpi") return TransportKind::mpi;
  if (!asked.empty() && asked != "gloo")
    throw std::invalid_argument("shardgrad: SG_TRANSPORT is '" + std::string(asked) +
                                "'; it must be mpi, gloo or none");
  const Launcher launcher = find_launcher();
  const bool is_alone = launched_ranks() == 1;
  // Gloo's launch then says what is wrong with WORLD_SIZE.
  const bool is_stray = count_from_environment("RANK") > 0 && !text_from_environment("MASTER_ADDR").empty();
  if (is_alone && is_stray && launcher != Launcher::mpi) return TransportKind::gloo;
  if (launcher == Launcher::gloo) return is_alone ? TransportKind::none : TransportKind::gloo;
  if (launcher == Launcher::generic) return TransportKind::gloo;
  if (launcher == Launcher::slurm && !is_alone && (with_gloo || !with_mpi)) return TransportKind::gloo;
  return with_mpi || !has_ranks_for_gloo() ? TransportKind::mpi : TransportKind::gloo;
}

Membership::Handle connect_world(int argc, char** argv, bool same_binary) {
  const TransportKind kind = choose_transport(has_mpi(), has_gloo());
  if (kind == TransportKind::none) return nullptr;
  if (kind == TransportKind::gloo) return connect_gloo(same_binary);
  const std::size_t launched = launched_ranks(); // before MPI adds its own variables
  Membership::Handle world = connect_mpi(argc, argv);
  if (launched > 1 && (!world || world->size() == 1))
    throw std::runtime_error("shardgrad: the launcher started " + std::to_string(launched) +
                             " ranks, but MPI sees only one; use the launcher of the MPI this program was built with");
  return world;
}

} // namespace shardgrad::detail
