#include "Transforms/Raising/Independence.h"

#include "Analysis/Footprint.h"
#include "Analysis/LoopMemory.h"
#include "Analysis/Sums.h"
#include "Transforms/Raising/Scratch.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {
namespace {

constexpr std::size_t mostOutputs = 64; // stores to one array, which are compared in pairs

bool hasOrder(const Op* op) {
  if (usesLongDouble(op) || op->is<MatrixOp, Adopt, Elements, Varying>()) return true;
  if (op->is<ForeignCall>())
    return !traitsOf(op).pure || !traitsOf(op).contained ||
           llvm::any_of(op->operands, [](const Value* x) { return x->type.isPointer(); });
  return op->effect() == Effect::Ordered && !op->is<RequireData>();
}

class IndependenceChecker {
public:
  IndependenceChecker(Builder& b, const PointsTo& wholeCall, const PointsTo& inFunction, const For* loop)
      : b(b), wholeCall(wholeCall), inFunction(inFunction), loop(loop), memory(wholeCall, loop) {}

  Independence run() {
    for (unsigned k = 0; k < loop->carriedCount(); ++k)
      if (!isOnlyAddedTo(loop, k)) return {loop, "each iteration needs a variable from the one before"};
    if (endsInThrow(loop->body())) return {loop, "it always throws"};
    walk(loop->body(), [&](const Op* op) { visit(op); });
    for (const auto& [object, uses] : shared)
      if (!found.obstacle && uses.writer) checkWritten(object, uses);
    return found;
  }

private:
  struct Uses {
    const Op* writer = nullptr;
    bool isRead = false;
    llvm::SmallVector<std::pair<const Op*, Access>> all;
  };

  void refuse(const Op* op, llvm::StringRef reason) {
    if (!found.obstacle) found = {op, reason};
  }

  void visit(const Op* op) {
    if (isOnWayToThrow(op) ? op->is<Stage, Primitive>() : hasOrder(op))
      return refuse(op, "this may have effects, or has no form for SIMD lanes");
    for (const Access& access : op->effects().accesses)
      for (const Place place : wholeCall.of(access.pointer)) {
        if (memory.contents().makes(place.object) && !memory.outlivesIteration(place.object)) continue;
        Uses& uses = shared[place.object];
        uses.all.emplace_back(op, access);
        uses.isRead |= access.mode != Access::Write;
        if (access.mode != Access::Read) uses.writer = op;
      }
    // Unseen code may keep the pointer, and so would see the wrong array.
    if (op->is<ExternalOp, Call, Guard>() || (op->is<Load>() && op->result()->type.isPointer()))
      for (const Value* pointer : op->is<Load>() ? op->results : op->operands)
        for (const Place place : wholeCall.of(pointer)) hidden.insert(place.object);
  }

  void checkWritten(const Object* object, const Uses& uses) {
    const Allocate* array = object->site ? object->site->as<Allocate>() : nullptr;
    const auto onlyMovesNumbers = [](const auto& use) {
      const Access& access = use.second;
      return access.mode != Access::Free && !access.type.isPointer() && !access.isUntyped;
    };
    if (!array || memory.contents().makes(object) || !object->escaped.empty() ||
        !llvm::all_of(uses.all, onlyMovesNumbers))
      return refuse(uses.writer, "this changes what other iterations, or other code, may use");
    if (!uses.isRead && areApart(uses)) return;
    Value* isScratch = isPlainlyReached(array, object) ? buildIsScratch(b, inFunction, loop, array) : b.boolean(false);
    if (isScratch->integer() == 0) return refuse(uses.writer, "what this writes may be needed by another iteration");
    found.holds = b.both(found.holds, isScratch);
    found.scratch.insert(array);
  }

  // Whether each iteration stores results in places of its own.
  bool areApart(const Uses& stores) const {
    if (stores.all.size() > mostOutputs) return false;
    llvm::SmallVector<Footprint, 0> footprints;
    for (const auto& [op, access] : stores.all) footprints.emplace_back(op, access);
    return llvm::none_of(footprints, [&](const Footprint& x) {
      return llvm::any_of(footprints, [&](const Footprint& y) { return mayMeetInLaterIteration(x, y, loop); });
    });
  }

  // Whether all the loop's pointers into the object come from offsets to this allocation.
  bool isPlainlyReached(const Allocate* array, const Object* object) const {
    bool isPlain = !hidden.contains(object), isUsed = false;
    forEachUse(loop->body(), [&](Value*& use, Block*) {
      if (isInside(use, loop) || llvm::none_of(wholeCall.of(use), [&](Place x) { return x.object == object; })) return;
      isPlain &= rootOf(use) == array->result();
      isUsed = true;
    });
    return isPlain && isUsed;
  }

  Builder& b;
  const PointsTo &wholeCall, &inFunction;
  const For* loop;
  const LoopMemory memory;
  llvm::MapVector<const Object*, Uses> shared;
  llvm::DenseSet<const Object*> hidden;
  Independence found{.holds = b.boolean(true)};
};

} // namespace

Independence buildIndependence(Builder& b, const PointsTo& wholeCall, const PointsTo& inFunction, const For* loop) {
  return IndependenceChecker(b, wholeCall, inFunction, loop).run();
}

} // namespace sgc
