#include "AD/TangentLives.h"

#include "AD/RuntimeCalls.h"
#include "Analysis/LoopMemory.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

bool usesTape(const Op* loop) {
  bool found = false;
  BodyContents(loop).forEachOp(
      [&](const Op* op) { found |= op->is(Kind::Stage) || op->is(Kind::Primitive) || op->is(Kind::Adopt); });
  return found;
}

// The allocations and primitives whose memory a pass of some loop leaves for later.
llvm::DenseSet<const Op*> sitesThatOutlivePasses(const PointsTo& pointsTo) {
  llvm::DenseSet<const Op*> sites;
  pointsTo.forEachOp([&](const Op* loop) {
    if (!loop->isLoop() || !usesTape(loop)) return;
    const LoopMemory memory(pointsTo, loop);
    for (const Object& object : pointsTo.objects())
      if (memory.outlivesPass(&object) && memory.contents().makes(&object)) sites.insert(object.site);
  });
  return sites;
}

bool mayRepeat(const Object* object) {
  for (const Block* block = object->site->parent; block->parent; block = block->outer())
    if (block->parent->repeats()) return true;
  return !object->function->isEntry;
}

} // namespace

void tieTangentsToValues(Module& module, const PointsTo& pointsTo, const Shadows& shadows) {
  llvm::DenseSet<const Op*> lent;
  for (const Object& object : pointsTo.objects()) {
    const Value* tangent = object.site && object.site->is(Kind::New) ? shadows.of(object.site->result()) : nullptr;
    if (!tangent || !mayRepeat(&object)) continue;
    tangent->op->set(Flag::Lent)->set(Flag::Confined)->kind = Kind::New;
    lent.insert(object.site);
  }
  const llvm::DenseSet<const Op*> lasting = sitesThatOutlivePasses(pointsTo);
  const auto isLent = [&](Place place) { return lent.contains(place.object->site); };

  Builder b(module, nullptr);
  const auto tieWithin = [&](const auto& self, Block* block) -> void {
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) self(self, nested);
      block->append(op);
      // An element may own a vector, whose tangents are then on the tape of its chunk.
      if (op->is(Kind::Stage))
        BodyContents(op).forEachOp(
            [&](const Op* inner) { op->set(Flag::Saves, op->has(Flag::Saves) || lent.contains(inner)); });
      if (op->is(Kind::Delete) && llvm::any_of(pointsTo.of(op->address()), isLent))
        b.create(Kind::Delete, shadows.of(op->address()))->set(Flag::Lent);
      Value* tangent = lasting.contains(op) ? shadows.of(op->result()) : nullptr;
      if (tangent && op->is(Kind::Primitive))
        askRuntime(b, "keep_tangents<" + op->text + ">(tape, $0, $1)", {op->result(), tangent});
      if (tangent && op->is(Kind::Adopt))
        tangent->op->operands[0] = askRuntime(b, "tangents_beside(tape, $0, $1, " + llvm::Twine(op->imm) + ")",
                                              llvm::ArrayRef(op->operands).drop_front(), Type(Scalar::Ptr))
                                       ->result();
    });
  };
  for (const Function* function : pointsTo.functions()) tieWithin(tieWithin, function->body);
}

void rewindEachPass(Function* entry) {
  const PointsTo pointsTo(entry);
  pointsTo.forEachOp([&](Op* loop) {
    if (!loop->isLoop() || !usesTape(loop)) return;
    const LoopMemory memory(pointsTo, loop);
    const auto isOnTape = [](const Object* object) {
      return object->site && (object->site->is(Kind::Reserve) || object->site->has(Flag::Lent));
    };
    const auto isLeftOnTape = [&](const Object& object) {
      if (!memory.outlivesPass(&object) || !memory.contents().makes(&object)) return false;
      return object.site->is(Kind::Reserve) ||
             (object.site->is(Kind::Adopt) && object.site->operands[0]->definedBy(Kind::Reserve));
    };
    if (!memory.lastingNestedContainer(isOnTape) && llvm::none_of(pointsTo.objects(), isLeftOnTape))
      loop->set(Flag::Rewinds);
  });
}

} // namespace sgc
