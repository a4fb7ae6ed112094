// Writes the generated .cu file. It includes nothing of the user's, so nvcc need not be able to read the model.
#pragma once

#include "Target/Cpp/Files.h"

namespace sgc {

std::string emitKernels(const OutputNames& names, llvm::ArrayRef<CompiledEntry> entries, const Interface& interface);

} // namespace sgc
