#include "Target/Cpp/StageText.h"

#include "Target/Cpp/Lvalues.h"
#include "Target/Simd/LaneOps.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
namespace {

// By an exception, or for want of memory.
bool mayFail(const Op* op) {
  return op->effects().mayThrow || op->is<Push>() || (op->is<Allocate>() && !isOnStack(op->as<Allocate>()));
}

// Loops that go down through a row do best if the rows go down too.
bool goesDown(const Stage* stage) {
  return stage->adjoint && (stage->saves || (containsOp<FetchBelow>(stage->body()) && !anyOp(stage->body(), mayThrow)));
}

} // namespace

std::int64_t sumCount(const Stage* stage) { return std::ssize(stage->sums()) + stage->spareSums; }

std::string optionsOf(const Stage* stage) {
  std::string options = ".sums = " + std::to_string(sumCount(stage));
  if (!stage->adjoint) {
    options += ", .schedule = Schedule::" + (stage->threaded ? "team"
                                             : stage->raised ? "loop"
                                                             : nameOf(stage->schedule).str());
    if (stage->fused || stage->saves) options += stage->fused ? ", .fused = true" : ", .saves = true";
    if (!stage->sites.empty())
      options +=
          ", .sites = {" +
          llvm::join(llvm::map_range(stage->sites, [](std::int64_t site) { return std::to_string(site); }), ", ") + "}";
  }
  if (stage->blocks.size() > 1)
    options += ", .tile = " + std::to_string(stage->tileVectors) + " * native_lanes<double>";
  if (stage->addsToTotals) options += ", .adds_to_totals = true";
  if (stage->addsToSums) options += ", .adds_to_sums = true";
  if (stage->sparse) options += ", .sparse = true";
  if (stage->isNested()) options += ", .is_nested = true";
  if (!stage->raised && !anyOp(stage->body(), mayFail)) options += ", .never_fails = true";
  if (stage->givesResult) options += ", .gives_result = true";
  for (const Op* op : stage->body()->ops)
    if (op->is<FusedSeed>()) options += ", .lowest_exponent = " + std::to_string(op->as<FusedSeed>()->lowestExponent);
  return options;
}

std::string loopOverElements(const Stage* stage, const std::string& index) {
  if (goesDown(stage)) return "for (std::size_t " + index + " = worker.end; " + index + "-- > worker.begin;)";
  return "for (std::size_t " + index + " = worker.begin; " + index + " < worker.end; ++" + index + ")";
}

std::string loopOverTiles(const Stage* stage) {
  return std::string(stage->consecutive ? "for (ConsecutiveTiles<N" : "for (Tiles<N") +
         (stage->saves && stage->adjoint ? ", Order::backward" : "") +
         "> tiles(worker.begin, worker.end); !tiles.done(); tiles.next())";
}

std::string laterElements(const Stage* stage, bool isInTile, const std::string& index) {
  return isInTile ? "tiles.later()" : "later_than(worker, " + index + (goesDown(stage) ? ", -1)" : ", 1)");
}

// The processor follows a few by itself, unless the tile also looks things up. Consecutive tiles fetch as they go.
llvm::MapVector<const Value*, std::int64_t> arraysToFetch(const Stage* stage) {
  const std::size_t fewest = containsOp<LaterCount>(stage->blocks.back()) ? 1 : 3;
  llvm::MapVector<const Value*, std::int64_t> arrays;
  for (const Op* op : stage->body()->ops) {
    const Index* index = op->as<Index>();
    if (!index || index->nullable || isInside(index->base(), stage)) continue;
    const Cast* cast = index->position()->definedBy<Cast>();
    if ((cast ? cast->operands[0] : index->position()) == stage->body()->arguments[0])
      arrays.insert({index->base(), index->stride});
  }
  if (arrays.size() < fewest || stage->consecutive) arrays.clear();
  return arrays;
}

} // namespace sgc
