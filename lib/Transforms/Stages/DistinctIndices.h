// What fusing a `take` and fusing a `scatter_add` have in common. See <shardgrad/ad/distinct.h>.
#pragma once

#include "Analysis/PointsTo.h"

namespace sgc {

// The one op that may use the elements of a container, if that is a `Realign` in the block that makes them, and can get
// no others.
LinearPrimitive* onlyRealignOf(const PointsTo& pointsTo, const Object* elements);

// Whether `last` comes after `first` in one block, with nothing from the first on that may change these objects.
bool lastBetween(const PointsTo& pointsTo, llvm::ArrayRef<Value*> objects, const Op* first, const Op* last);

HandedArgument hand(Value* object, std::int64_t bytes, llvm::StringRef type, bool holdsShards);
LinearPrimitive* createPrimitive(Builder& b, LinearRule rule, llvm::ArrayRef<HandedArgument> arguments,
                                 llvm::StringRef resultType);

// A `DistinctPlan` for some containers of indices, and a stage on a layout.
class DistinctPlan {
public:
  DistinctPlan(Builder& b, const HandedArgument& layout, llvm::ArrayRef<HandedArgument> indices);

  HandedArgument whole() const;
  HandedArgument indices() const;
  // Appends, in a body, which of the distinct indices the element has in the container at this position.
  Value* placeOf(Builder& b, Value* element, std::size_t position) const;

private:
  LinearPrimitive* plan;
  Values places;
};

} // namespace sgc
