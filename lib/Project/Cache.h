// Lowers other files, several at once, and keeps the results until something that they were made from changes.
#pragma once

#include "Frontend/Frontend.h"

namespace sgc {

class Cache {
public:
  struct Outcome {
    std::optional<ExportedFile> file;
    bool wasCached = false;
    std::string errors = {}; // as they would be printed, if there is no file
  };

  // `options` serve for each file, but for their source.
  Cache(std::string folder, ParseOptions options, std::vector<std::string> keysWithRules)
      : folder(std::move(folder)), options(std::move(options)), keysWithRules(std::move(keysWithRules)) {}

  // Has the sources read this text in place of the file at `path`.
  void provide(const std::string& path, const std::string& text);
  std::vector<Outcome> get(llvm::ArrayRef<const ListedFile*> sources);
  // Removes the entries for files that are no longer offered, or not with the same command.
  void keepOnly(llvm::ArrayRef<ListedFile> offered) const;

private:
  std::string pathOf(const ListedFile& source) const;
  std::string keyOf(const ListedFile& source) const;
  bool isCurrent(const ExportedFile& file);
  std::optional<ExportedFile> read(const ListedFile& source) const;
  bool lower(const ListedFile& source) const;

  std::string folder;
  ParseOptions options;
  std::vector<std::string> keysWithRules;
  llvm::StringMap<std::string> hashes; // of files, by path
};

} // namespace sgc
