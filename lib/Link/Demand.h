// Which native calls must be lowered, and where those that are chosen at run time may go.
#pragma once

#include "Analysis/Activity.h"

namespace sgc {

struct Targets {
  std::vector<const CodeAddress*> known;    // that lowered code stored or passed
  std::vector<const NativeCall*> suppliers; // that may have made the pointer, and could be lowered
  bool mayBeForeign = false;
};

// The object or the pointer that chooses the target. What is left of a virtual call after its branches is handed only
// the objects that native code made, and this has the others too.
Value* wholeSubjectOf(const NativeCall* call);

class Demand {
public:
  explicit Demand(Function* entry);

  // Visits the calls that have symbols.
  void forEachCall(llvm::function_ref<void(NativeCall*)> visit) const;
  bool needsSource(const NativeCall* call) const;
  bool mayBeInTeam(const NativeCall* call) const { return inTeams.contains(call); }
  bool sendsDerivative() const { return activity.sendsDerivative(); }
  Targets targetsOf(const NativeCall* call) const;
  const std::vector<Function*>& functions() const { return pointsTo.functions(); }

private:
  PointsTo pointsTo;
  Activity activity;
  llvm::DenseSet<const Op*> inTeams;
};

} // namespace sgc
