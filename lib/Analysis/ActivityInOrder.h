// Activity again, following the order of ops. It only decides whether something is an error: differentiating a little
// too much does no harm, but a buffer that holds a derivative at one time may go to native code at another.
#pragma once

#include "Analysis/Activity.h"

#include <set>

namespace sgc {

class ActivityInOrder {
public:
  ActivityInOrder(const PointsTo& pointsTo, const Activity& activity);

  // Whether a derivative is among the op's operands, or in the memory that it looks at, when it runs.
  bool reaches(const Op* op) const { return reached.contains(op); }
  // The earlier call that may have kept a pointer through which this one could read a derivative, if any.
  const Op* keeperFor(const Op* op) const { return keepers.lookup(op); }

private:
  struct State {
    std::set<const Cell*> active;
    std::set<const Object*> alive;
    std::map<const Cell*, const Op*> kept; // by a call that may be any code

    bool include(const State& other);
  };
  struct Summary {
    State before, after;
    bool isRunning = false, hasRun = false;
  };

  void run(const Block* block, State& state);
  void runOp(const Op* op, State& state);
  void runNested(const Op* op, State& state);
  void runCall(const Call* call, State& state);
  void runExternal(const ExternalOp* op, State& state);
  bool isActiveWithin(const Value* pointer, std::int64_t bytes, const State& state) const;
  // The object that the pointer leads to, if there is just one at any time.
  const Object* onlyObject(const Value* pointer) const;
  const Object* overwrittenBy(const For* loop) const;
  void mark(const Value* value) { changed |= values.insert(value).second; }

  const PointsTo& pointsTo;
  const Activity& activity;
  llvm::DenseSet<const Value*> values;
  llvm::DenseSet<const Object*> numerous; // two of them may be alive at once
  llvm::DenseSet<const Op*> reached;
  llvm::DenseMap<const Op*, const Op*> keepers;
  std::map<const Function*, Summary> summaries;
  bool changed = false;
};

} // namespace sgc
