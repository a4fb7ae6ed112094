// Guesses which of the offered files define a symbol, so that the others need not be parsed.
#pragma once

#include "Frontend/Compiler/CompileCommand.h"
#include "IR/Linkage.h"
#include "Project/Outline.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

// By their positions among the offered files.
using Sources = llvm::SetVector<std::size_t>;

class SourceIndex {
public:
  // `known` are the files that the entry points' own translation unit has read. Generated headers are not read.
  SourceIndex(llvm::ArrayRef<ListedFile> offered, llvm::ArrayRef<std::string> known);

  // For a direct call: the sources that appear to define it, and those that might in some other way.
  Sources likelyDefiners(const Symbol& symbol) const;
  Sources possibleDefiners(const Symbol& symbol) const;
  // A header needs just one source that includes it, and one of `loaded` costs nothing.
  Sources withClassesDerivedFrom(llvm::StringRef base, const Sources& loaded) const;
  Sources takingAddresses(const Symbol& symbol, const Sources& loaded) const;
  // Those that include the generated header, which has this name.
  Sources callers(llvm::StringRef header) const;
  Sources includersOf(llvm::StringRef path) const;

  std::vector<std::string> filesRead() const;

private:
  struct File {
    std::string path;
    Outline outline;
    bool isKnown = false;
    Sources includers = {}; // itself, if it is a source
  };

  File& read(const std::string& path);
  File* resolve(const Outline::Include& include, llvm::StringRef folder, const CompileCommand& command);
  void addOneIncluder(const File& file, const Sources& loaded, Sources& chosen) const;

  llvm::StringSet<> known;
  std::map<std::string, File> files;               // by real path
  llvm::StringMap<File*> filesBySpelling;          // null if there is none
  std::vector<llvm::SetVector<const File*>> units; // each source, then its headers
};

} // namespace sgc
