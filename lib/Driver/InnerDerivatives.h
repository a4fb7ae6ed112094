// Replaces each `inner_derivative` op with ordinary code, innermost first. So no level can be confused with another.
#pragma once

#include "Driver/Passes.h"
#include "IR/Interface.h"

#include <llvm/ADT/DenseSet.h>

#include <map>

namespace sgc {

class Builder;
struct InnerDerivative;

// It stands in front of the job's definitions, since linking may bring more such ops.
class InnerDerivatives final : public Definitions {
public:
  InnerDerivatives(const Job& job, const Interface& interface);

  std::vector<Definition> find(const Symbol& symbol, Search search) override;
  // In the function and all that it names.
  void expandWithin(Function* function);
  bool hasFailed() const { return failed; }
  // The entry points for the Jacobians that `implicit` needs, which have come up since the last call.
  std::vector<const Entry*> takeResiduals() { return std::exchange(residuals, {}); }

private:
  void expand(Builder& b, const InnerDerivative* op);
  const Job& checked(const InnerDerivative* op);
  void linearize(Builder& b, const InnerDerivative* op);

  Job outer;
  PipelineOptions options; // for the inner jobs
  std::string tag;         // tells this file's residuals from another's
  llvm::DenseSet<const Function*> visited;
  std::map<const Function*, Job> checkedJobs; // by callee
  std::vector<const Entry*> residuals;
  bool failed = false;
};

} // namespace sgc
