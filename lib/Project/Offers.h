// The files in which the tool may look for definitions, each with the command that compiles it.
#pragma once

#include "Frontend/Compiler/CompileCommand.h"

#include <llvm/ADT/ArrayRef.h>

namespace sgc {

// Another file of the program that the tool differentiates, in a run of its own.
struct Sibling {
  std::string source, outputFolder;

  std::string output(llvm::StringRef extension) const;
};

struct Offers {
  // A database may list a file twice, with different flags. Folders to search are absolute.
  std::vector<ListedFile> files;
  std::size_t namedCount = 0; // those that --with names come first
};

Offers collectOffers(const ParseOptions& options, const CompileCommand& entryCommand, llvm::ArrayRef<std::string> named,
                     llvm::ArrayRef<Sibling> siblings);

} // namespace sgc
