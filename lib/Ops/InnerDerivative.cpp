#include "Ops/InnerDerivative.h"

namespace sgc {

DEFINE_OP(InnerDerivative, "inner_derivative");
DEFINE_OP(Solved, "solved");

} // namespace sgc
