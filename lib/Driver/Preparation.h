// The passes that come before differentiation, for an entry point and for a derivative within one.
#pragma once

#include "Driver/Passes.h"

namespace sgc {

void runAndOptimize(Job& job, llvm::ArrayRef<llvm::StringRef> names);
// Differentiation changes functions in place.
Job copyOf(const Job& job, Function* entry);

// Inlines and links all the roots.
void linkRoots(Job& job);
// Makes the entry the only root, and finds what cannot be differentiated. That depends on the whole call, so the entry
// gets its own copies of what it calls.
void checkWholeCall(Job& job, Function* entry);
// A copy of such a job that is ready for one mode.
Job prepare(const Job& checked, llvm::StringRef mode);

} // namespace sgc
