// The definitions in all the files of a program. A file is lowered only when a derivative needs it.
#pragma once

#include "Project/Cache.h"
#include "Project/Offers.h"
#include "Project/SourceIndex.h"
#include "Target/Cpp/Wrappers.h"

namespace sgc {

// Of this run or of a sibling's. A source may include it before it has been written.
struct GeneratedHeader {
  std::string path;
  std::function<std::string()> text; // which may take a while
};

class Project final : public Definitions {
public:
  // The first of the `headers` is the entry file's.
  Project(LoweredFile& entry, Offers offers, Cache cache, std::vector<GeneratedHeader> headers)
      : entry(entry), offers(std::move(offers)), cache(std::move(cache)), headers(std::move(headers)) {}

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
  Sources includersOf(const GeneratedHeader& header);
  void load(const Sources& sources);
  void link(std::size_t source, ExportedFile exported);
  void search(const Symbol& symbol);
  void reportFailures(const Sources& sources, const Symbol& symbol, bool areNeeded);
  std::vector<Found> inLoadedFiles(const Symbol& symbol) const;
  void checkRivals(const Found& chosen, const Found& rival, const Symbol& symbol);

  LoweredFile& entry;
  Offers offers;
  Cache cache;
  std::vector<GeneratedHeader> headers;
  std::optional<SourceIndex> builtIndex;
  std::map<std::size_t, Loaded> loaded;
  std::map<std::size_t, std::string> failures; // with the errors, until they have been printed
  std::set<std::size_t> skipped;               // those that a note has named
  llvm::StringSet<> searched;                  // keys
};

} // namespace sgc
