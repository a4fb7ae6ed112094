#include "Ops/Tape.h"

#include "Ops/Builder.h"

namespace sgc {

DEFINE_OP(Push, "push");
DEFINE_OP(Pop, "pop");
DEFINE_OP(BeginReduction, "begin_reduction");
DEFINE_OP(EndReduction, "end_reduction");
DEFINE_OP(ThreadCopy, "thread_copy");
DEFINE_OP(SparseCopy, "sparse_copy");
DEFINE_OP(Locate, "locate");
DEFINE_OP(Seed, "seed");
DEFINE_OP(FusedSeed, "fused_seed");
DEFINE_OP(SeedOf, "seed_of");
DEFINE_OP(ApplyFused, "apply_fused");

// The tangents of a total are summed as the total is.
void BeginReduction::forward(Tangents& t) {
  if (Value* shadow = t.shadowOf(memory())) t.b.createLike(this, {shadow, bytes()});
}

// A copy has the same offsets.
Value* ThreadCopy::fold(Builder& b) const {
  const AddressOp* step = address()->definedBy<AddressOp>();
  if (!step || !step->is<Index, Field>() || !step->isPlain()) return nullptr;
  Value* base = b.compute<ThreadCopy>(step->base(), step->base()->type, size);
  const Index* index = step->as<Index>();
  return index ? b.index(base, index->position(), index->stride) : b.field(base, step->as<Field>()->offset);
}

} // namespace sgc
