// Takes the place of the gloo folder when SHARDGRAD_GLOO is off.
#include "support/environment.h"
#include "transport/connect.h"

#include <shardgrad/transport/choice.h>

#include <stdexcept>

namespace shardgrad::detail {

bool has_gloo() { return false; }

Membership::Handle connect_gloo(bool /*same_binary*/) {
  throw std::runtime_error("shardgrad: the launcher started " + std::to_string(launched_ranks()) +
                           " ranks, but this build has no Gloo; install Gloo and libevent and configure it with "
                           "-DSHARDGRAD_GLOO=ON, or set SG_TRANSPORT=none to run each process alone");
}

} // namespace shardgrad::detail
