// Places in the source.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace sgc {

struct Location {
  llvm::StringRef file, function;
  unsigned line = 0, column = 0;
  unsigned frontendId = 0; // how the frontend finds it again
  bool inLibrary = false;
  const Location* caller = nullptr; // where it was inlined
};

// The innermost place in the user's own source, if there is one.
inline const Location* userLocation(const Location* location) {
  while (location && location->inLibrary) location = location->caller;
  return location;
}

// An unknown place may be on any line.
inline bool isSameLine(const Location* a, const Location* b) {
  return !a || !b || (a->line == b->line && a->file == b->file);
}

} // namespace sgc
