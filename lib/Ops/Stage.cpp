#include "Ops/Stage.h"

#include "IR/Clone.h"
#include "Ops/Builder.h"
#include "Ops/External.h"
#include "Ops/Tape.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

DEFINE_OP(Stage, "stage");
DEFINE_OP(AddToSpareSum, "add_to_spare_sum");
DEFINE_OP(SpareSum, "spare_sum");
DEFINE_OP(Elements, "elements");
DEFINE_OP(Adopt, "adopt");

namespace {

// A captured value is the same on every rank, so its cotangent is the sum over all elements.
void sumOverElements(Adjoints& d, Stage* stage, const Adjoints::Cotangents& captured, Value* scale = nullptr) {
  Builder& b = d.b;
  for (const auto& [primal, cotangent] : captured) {
    b.within(stage->body(), [&] { b.block->yields.push_back(b.cast(cotangent, Scalar::F64)); });
    Value* total = b.module.addResult(stage, Scalar::F64, cotangentName(b.module, primal));
    d.add(primal, scale ? b.binary<MulOrZero>(scale, total) : total);
  }
}

void report(Adjoints& d, const Stage* stage, const std::string& plan, const std::string& traffic) {
  d.diagnostics.remark(stage->location, stage->raised ? plan : plan + ": " + traffic);
}

// One with nothing to sum need not hear from the other ranks, if its body cannot fail.
std::string trafficOf(const Stage* stage) {
  return std::string(stage->sums().empty() ? "at most " : "") + "one all-reduce forward and one backward";
}

void enterBody(Builder& b, Block* body, Values& seeds) {
  b.within(body, [&] {
    for (Value*& seed : seeds) seed = seed ? b.compute<Seed>(seed, seed->type) : nullptr;
  });
}

} // namespace

void Stage::declareEffects(Effects& e) const {
  e.isOrdered();
  e.mayThrow = true;
  e.isCollective = !raised;
  e.writesUnlisted = adjoint; // the reduced shadows
}

bool Stage::isNested() const { return enclosingStage(parent) != nullptr; }

bool Stage::isWellFormed() const {
  return !blocks.empty() && !results.empty() && record()->type.isPointer() &&
         llvm::all_of(blocks, [&](const Block* each) {
           return !each->arguments.empty() && each->arguments[0]->type.scalar == Scalar::U64 &&
                  each->yields.size() == sums().size();
         });
}

void Stage::reverse(Adjoints& d) {
  const StagePlan& plan = d.planFor(*this);
  if (plan.kind == StagePlan::Passive) return;
  const Values seeds = llvm::map_to_vector<4>(sums(), [&](Value* sum) {
    Value* seed = d.of(sum);
    return seed && plan.joinsSeeds ? callRuntime(d.b, RuntimeFunction::whole_cotangent, seed)->result() : seed;
  });
  sites = plan.sites;
  if (plan.kind == StagePlan::Fuse) return fuseWithAdjoint(d, seeds);

  Stage* backward = d.b.create<Stage>({record(), size()}, Type(Scalar::Ptr), schedule);
  backward->adjoint = true;
  backward->raised = raised;
  backward->threaded = threaded;
  backward->givesResult = plan.givesResult;
  if (plan.kind == StagePlan::Recompute) return recomputeIn(backward, d, seeds);
  saves = backward->saves = true;
  d.b.module.addArgument(d.b.module.addBlock(backward), Scalar::U64, body()->arguments[0]->name);
  sumOverElements(d, backward, d.reverseBlock(body(), backward->body(), seeds));
  report(d, this, "keeps each element's intermediates on its rank", trafficOf(this));
}

// The adjoint is linear in the cotangent of the one sum, so it can run before that is known.
void Stage::fuseWithAdjoint(Adjoints& d, Values seeds) {
  Builder& b = d.b;
  Value** seed = llvm::find_if(seeds, [](const Value* each) { return each != nullptr; });
  if (seed == seeds.end()) return;
  Value* scale = std::exchange(*seed, b.real(Scalar::F64, 1));
  if (const std::int64_t lowest = d.planFor(*this).lowestExponent) {
    b.within(body(), [&] { *seed = b.compute<FusedSeed>(body()->arguments[0], Scalar::F64, lowest); });
    scale = b.div(scale, b.compute<SeedOf>(record(), Scalar::F64));
  }
  enterBody(b, body(), seeds);
  saves = false;
  fused = true;
  sumOverElements(d, this, d.reverseBlock(body(), body(), seeds), scale);
  if (!sites.empty()) b.create<ApplyFused>({record(), scale});
  report(d, this, "fused with its adjoint", "one pass and one all-reduce, with nothing kept for each element");
}

// The analyses know the original ops, so those become the recomputation and a copy runs forward.
void Stage::recomputeIn(Stage* again, Adjoints& d, Values seeds) {
  Block* original = blocks.pop_back_val();
  Cloner(d.b.module).cloneBlock(original, d.b.module.addBlock(this));
  again->blocks = {original};
  original->parent = again;
  enterBody(d.b, original, seeds);
  llvm::DenseSet<const Op*> outputs;
  walk(original, [&](const Op* op) {
    if (llvm::any_of(op->writtenPointers(), [&](Value* pointer) { return !isInside(rootOf(pointer), again); }))
      outputs.insert(op);
  });
  const Adjoints::Cotangents captured = d.reverseBlock(original, original, seeds);
  for (const Op* output : outputs) std::erase(output->parent->ops, output);
  original->yields.clear();
  sumOverElements(d, again, captured);
  report(d, this, "runs each element again for its adjoint", trafficOf(this));
}

Stage* enclosingStage(const Block* block) {
  for (; block && block->parent; block = block->outer())
    if (Stage* stage = block->parent->as<Stage>()) return stage;
  return nullptr;
}

bool isInLoop(const Block* block) {
  for (; block && block->parent; block = block->outer())
    if (repeats(block->parent)) return true;
  return false;
}

Elements* elementsOf(Value* pointer) {
  const Value* root = rootOf(pointer);
  const Load* load = root->definedBy<Load>();
  return load ? elementsOf(load->address()) : root->definedBy<Elements>();
}

} // namespace sgc
