// The definitions in all the files of a program. A file is lowered only when a derivative needs it.
#pragma once

#include "Project/Cache.h"
#include "Project/Offers.h"
#include "Project/SourceIndex.h"
#include "Target/Cpp/Wrappers.h"

namespace sgc {

class Project final : public Definitions {
public:
  // `header` is the name of the generated one.
  Project(LoweredFile& entry, Offers offers, Cache cache, std::string header)
      : entry(entry), offers(std::move(offers)), cache(std::move(cache)), header(std::move(header)) {}

  std::vector<Definition> find(const Symbol& symbol, Search search) override;

  // Those that gave a definition or that --with names.
  std::vector<OtherFile> filesUsed() const;
  // Reports it if the entry file has a strong definition, and another source has it that does not include the header.
  void checkStrongDefinition();
  // All that the answers were made from.
  std::vector<std::string> dependencies() const;

private:
  struct Loaded {
    ExportedFile exported;
    llvm::StringMap<std::vector<Definition>> definitions; // by key
    std::vector<Thunk> thunks;
    bool isUsed = false;
  };
  struct Found {
    Definition definition;
    std::size_t source;
  };

  SourceIndex& index();
  Sources namedSources() const;
  Sources loadedSources() const;
  void load(const Sources& sources);
  void link(std::size_t source, ExportedFile exported);
  void search(const Symbol& symbol);
  void reportFailures(const Sources& sources, const Symbol& symbol, bool areNeeded);
  std::vector<Found> inLoadedFiles(const Symbol& symbol) const;
  void checkRivals(const Found& chosen, const Found& rival, const Symbol& symbol);

  LoweredFile& entry;
  Offers offers;
  Cache cache;
  std::string header;
  std::optional<SourceIndex> builtIndex;
  std::map<std::size_t, Loaded> loaded;
  std::map<std::size_t, std::string> failures; // with the errors, until they have been printed
  std::set<std::size_t> skipped;               // those that a note has named
  llvm::StringSet<> searched;                  // keys
};

} // namespace sgc
