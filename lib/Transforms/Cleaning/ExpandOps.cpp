#include "Transforms/Passes.h"

namespace sgc {

bool expandOps(Module& module, Function& function) {
  Builder b(module, function.body);
  bool changed = false;
  b.rewriteAll(function.body, [&](Op* op) {
    const std::optional<Values> results = op->expand(b);
    if (!results) return b.block->append(op);
    for (const auto [old, with] : llvm::zip_equal(op->results, *results)) old->replacement = with;
    changed = true;
  });
  return changed;
}

} // namespace sgc
