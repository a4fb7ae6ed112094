// A wrapper includes another file of the user's and defines its thunks. It is compiled in that file's place, so the
// file's static variables stay one object each.
#pragma once

#include "IR/Assumptions.h"
#include "Target/Cpp/Thunks.h"

namespace sgc {

struct OtherFile {
  std::string path;
  bool isC = false;
  Assumptions assumptions = {};
  MacroNames macros = {};
  std::vector<Thunk> thunks = {};
};

// Drops the thunks that the generated source does not call, and declares the rest in it.
void declareThunks(llvm::MutableArrayRef<OtherFile> files, std::string& source);

// Several wrappers of one file may be included one after another, or after the file itself if SG_THUNKS_ONLY is
// defined.
std::string emitWrapper(const OtherFile& file, llvm::StringRef includePath);

} // namespace sgc
