#include "Analysis/ElementReads.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

// Outside a stage, lowered code gets at elements only through `varying`. A call that catches may lead anywhere.
bool mayReadElements(const Op* op) {
  if (const NativeCall* call = op->as<NativeCall>())
    return !call->known.contained || call->known.collective || call->catches;
  return op->is<Primitive, Stage, Call, Varying>() || isCallOf(op, {RuntimeFunction::own_elements}) ||
         llvm::any_of(op->blocks, [](const Block* block) { return anyOp(block, mayReadElements); });
}

} // namespace sgc
