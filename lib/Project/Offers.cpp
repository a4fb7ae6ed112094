#include "Project/Offers.h"

#include "Support/Files.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem.h>

namespace sgc {
namespace {

// So that the paths of its headers mean the same in any folder.
void makeFoldersAbsolute(CompileCommand& command) {
  command.folder = absolutePath(command.folder);
  for (CompilerFlag& flag : command.flags)
    if (llvm::is_contained({"-I", "-iquote", "-isystem", "-idirafter"}, flag.name))
      flag.value = (std::filesystem::path(command.folder) / *flag.value).string();
}

} // namespace

std::string Sibling::output(llvm::StringRef extension) const {
  return std::filesystem::path(outputFolder) / (llvm::sys::path::stem(source) + extension).str();
}

Offers collectOffers(const ParseOptions& options, const CompileCommand& entryCommand, llvm::ArrayRef<std::string> named,
                     llvm::ArrayRef<Sibling> siblings) {
  std::vector<ListedFile> listed;
  if (!options.buildFolder.empty()) listed = listFiles(options.buildFolder);
  // A source with entry points is compiled through its generated file.
  for (const Sibling& sibling : siblings)
    for (ListedFile& file : listed)
      if (isCppSource(sibling.source) && file.path == sibling.output(".sg.cpp")) file.path = sibling.source;
  Offers offers;
  llvm::StringMap<std::vector<std::size_t>> positions; // by real path
  const std::string entry = realPath(options.source);
  const auto offer = [&](ListedFile file) {
    const std::string real = realPath(file.path);
    if (real == entry || file.path.ends_with(".sg.cpp") || file.path.ends_with(".sg.python.cpp") ||
        !llvm::sys::fs::is_regular_file(real))
      return;
    makeFoldersAbsolute(file.command);
    if (llvm::any_of(positions[real],
                     [&](std::size_t k) { return offers.files[k].command.flags == file.command.flags; }))
      return;
    if (!positions[real].empty()) file.path = offers.files[positions[real].front()].path;
    positions[real].push_back(offers.files.size());
    offers.files.push_back(std::move(file));
  };
  for (const std::string& path : named) {
    bool isListed = false;
    for (const ListedFile& file : listed)
      if (llvm::sys::fs::equivalent(file.path, path)) offer(file), isListed = true;
    if (!isListed) offer({path, borrowCommand(entryCommand, path)});
  }
  offers.namedCount = offers.files.size();
  llvm::stable_sort(listed, [](const ListedFile& a, const ListedFile& b) { return a.path < b.path; });
  for (ListedFile& file : listed) offer(std::move(file));
  return offers;
}

} // namespace sgc
