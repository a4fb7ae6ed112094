#include "Analysis/Aliasing.h"
#include "Parallel/Batch.h"
#include "Parallel/OwnMemory.h"

namespace sgc {

constexpr std::int64_t poolAlignment = 64;

bool poolAllocations(Module& /*module*/, Function& function) {
  bool changed = false;
  walk(function.body, [&](const Op* stage) {
    // A pool's memory is on the tape, which must not be rewound within an element.
    const auto rewindsTape = [](const Op* op) {
      return op->has(Flag::Rewinds) || (op->is(Kind::Opaque) && op->has(Flag::Retained));
    };
    const auto usesHeap = [](const Op* op) { return op->is(Kind::New) || op->is(Kind::Delete); };
    if (!stage->is(Kind::Stage) || !anyOp(stage->body(), usesHeap) || anyOp(stage->body(), rewindsTape)) return;
    // The analysis passes over the paths that throw, so there a pointer could be from either heap.
    if (mayFreeWhenThrowing(stage->body())) return;
    const OwnMemory memory(stage);
    const auto isPooled = [&](const Op* op) {
      return usesHeap(op) && op->alignment() <= poolAlignment &&
             memory.isConfined(op->is(Kind::New) ? op->result() : op->address());
    };
    walkUnlessThrown(stage->body(),
                     [&](Op* op) { changed |= isPooled(op) && op->set(Flag::Pooled)->set(Flag::Lent, false); });
  });
  return changed;
}

} // namespace sgc
