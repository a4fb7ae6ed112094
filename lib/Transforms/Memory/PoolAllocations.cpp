#include "Analysis/Aliasing.h"
#include "Analysis/PointsTo.h"
#include "Transforms/Passes.h"

namespace sgc {

constexpr std::int64_t poolAlignment = 64;

bool poolAllocations(Module& /*module*/, Function& function) {
  bool changed = false;
  walkEach<Stage>(function.body, [&](const Stage* stage) {
    // A pool's memory is on the tape, which must not be rewound within an element.
    const auto rewindsTape = [](const Op* op) {
      return (op->is<Loop>() && op->as<Loop>()->rewindsTape) || traitsOf(op).usesTape;
    };
    const auto usesHeap = [](const Op* op) { return isOnHeap(op) || op->is<Delete>(); };
    if (!anyOp(stage->body(), usesHeap) || anyOp(stage->body(), rewindsTape)) return;
    // The analysis passes over the paths that throw, so there a pointer could be from either heap.
    if (mayFreeWhenThrowing(stage->body())) return;
    const PointsTo pointsTo = PointsTo::within(stage);
    const auto pool = [&](auto* op, const Value* pointer) {
      if ((op->layout && op->layout->alignment > poolAlignment) || !pointsTo.isConfined(pointer)) return;
      op->region = Region::pool;
      changed = true;
    };
    walkUnlessThrown(stage->body(), [&](Op* op) {
      if (isOnHeap(op)) pool(op->as<Allocate>(), op->result());
      if (Delete* release = op->as<Delete>()) pool(release, release->address());
    });
  });
  return changed;
}

} // namespace sgc
