// An error within a library function that was not inlined has no place in the user's source yet.
#pragma once

#include "IR/Diagnostics.h"
#include "Ops/Calls.h"

namespace sgc {

// Moves each such error to the first call in the user's source that leads there.
inline void blameUsersCalls(Module& module, Function* entry, Diagnostics& diagnostics) {
  llvm::DenseMap<const Location*, const Location*> callsLeadingTo;
  llvm::DenseSet<const Function*> seen;
  const auto visit = [&](const auto& self, const Function* function, const Location* call) -> void {
    if (!function || !seen.insert(function).second) return;
    walk(function->body, [&](const Op* op) {
      const bool isUsers = userLocation(op->location) != nullptr;
      if (!isUsers && call && op->location) callsLeadingTo.try_emplace(op->location, call);
      self(self, op->referencedFunction(), isUsers ? op->location : call);
    });
  };
  visit(visit, entry, nullptr);
  for (Diagnostic& each : diagnostics.all)
    if (const Location* call = callsLeadingTo.lookup(each.location)) {
      Location within = *each.location;
      within.caller = call;
      each.location = module.keep(within);
    }
}

} // namespace sgc
