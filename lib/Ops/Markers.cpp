#include "Ops/Markers.h"

namespace sgc {

DEFINE_OP(Varying, "varying");
DEFINE_OP(Growth, "growth");
DEFINE_OP(ForwardMode, "forward_mode");
DEFINE_OP(SumsInPlace, "sums_in_place");
DEFINE_OP(Checkpoint, "checkpoint");
DEFINE_OP(Candidate, "candidate");
DEFINE_OP(RequireData, "require_data");
DEFINE_OP(RequireUnchanged, "require_unchanged");

} // namespace sgc
