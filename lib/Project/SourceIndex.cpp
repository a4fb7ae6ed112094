#include "Project/SourceIndex.h"

#include "Support/Files.h"

#include <llvm/Support/FileSystem.h>

namespace sgc {
using llvm::StringRef;
namespace path = llvm::sys::path;

namespace {

// A key has the names of its function's scopes in it, unless that has C's linkage.
bool fits(const Outline::Definition& definition, const Symbol& symbol) {
  if (!symbol.owner.empty() && !llvm::is_contained(definition.scopes, symbol.owner)) return false;
  return symbol.key == symbol.name ||
         llvm::all_of(definition.scopes, [&](StringRef scope) { return symbol.key.contains(scope); });
}

llvm::ArrayRef<Outline::Definition> definitionsOf(StringRef name, const Outline& outline) {
  const auto found = outline.definitions.find(name);
  if (found == outline.definitions.end()) return {};
  return found->second;
}

bool intersect(const llvm::StringSet<>& few, const llvm::StringSet<>& many) {
  return llvm::any_of(few.keys(), [&](StringRef word) { return many.contains(word); });
}

} // namespace

SourceIndex::SourceIndex(llvm::ArrayRef<ListedFile> offered, llvm::ArrayRef<std::string> knownPaths) {
  known.insert(knownPaths.begin(), knownPaths.end());
  for (const auto [number, source] : llvm::enumerate(offered)) {
    llvm::SetVector<File*> unit;
    const auto add = [&](File* file) { return file && unit.insert(file); };
    add(&read(source.path));
    for (const CompilerFlag& flag : source.command.flags)
      if (flag.name == "-include") add(resolve({*flag.value, false}, source.command.folder, source.command));
    for (std::size_t next = 0; next < unit.size(); ++next) {
      unit[next]->includers.insert(number);
      for (const Outline::Include& include : unit[next]->outline.includes)
        add(resolve(include, path::parent_path(unit[next]->path), source.command));
    }
    units.emplace_back(unit.begin(), unit.end());
  }
}

SourceIndex::File& SourceIndex::read(const std::string& spelling) {
  const std::string real = realPath(spelling);
  const auto [entry, isNew] = files.try_emplace(real);
  if (isNew) entry->second = {real, outlineOf(readFile(real).value_or("")), known.contains(real)};
  return entry->second;
}

SourceIndex::File* SourceIndex::resolve(const Outline::Include& include, StringRef folder,
                                        const CompileCommand& command) {
  if (include.name.ends_with(".sg.h") || include.name.starts_with("shardgrad/")) return nullptr;
  const auto lookIn = [&](StringRef place) {
    const std::string spelling = path::is_absolute(include.name) ? include.name : (place + "/" + include.name).str();
    const auto [entry, isNew] = filesBySpelling.try_emplace(spelling);
    if (isNew && llvm::sys::fs::is_regular_file(spelling)) entry->second = &read(spelling);
    return entry->second;
  };
  if (File* beside = include.isAngled ? nullptr : lookIn(folder)) return beside;
  for (const CompilerFlag& flag : command.flags)
    if (flag.name == "-I" || (flag.name == "-iquote" && !include.isAngled))
      if (File* found = lookIn(*flag.value)) return found;
  return nullptr;
}

Sources SourceIndex::likelyDefiners(const Symbol& symbol) const {
  Sources found;
  for (const File& file : llvm::make_second_range(files))
    for (const Outline::Definition& definition : definitionsOf(symbol.name, file.outline))
      if (fits(definition, symbol) && (!definition.isRepeatable || isCppSource(file.path)))
        found.set_union(file.includers);
  return found;
}

Sources SourceIndex::possibleDefiners(const Symbol& symbol) const {
  Sources found;
  llvm::StringSet<> clues{symbol.name};
  for (const File& file : llvm::make_second_range(files)) {
    if (!file.isKnown && llvm::any_of(definitionsOf(symbol.name, file.outline),
                                      [&](const auto& definition) { return fits(definition, symbol); }))
      found.set_union(file.includers);
    for (const auto& macro : file.outline.macros)
      if (macro.second.contains(symbol.name) || macro.first() == symbol.name) clues.insert(macro.first());
  }
  // A macro may paste the name together.
  const auto isPartOfName = [&](StringRef word) {
    return word == symbol.owner || symbol.name.starts_with(word) || symbol.name.ends_with(word);
  };
  for (const auto [number, unit] : llvm::enumerate(units)) {
    const Outline& outline = unit.front()->outline;
    if ((intersect(clues, outline.outerWords) && (symbol.owner.empty() || outline.words.contains(symbol.owner))) ||
        llvm::any_of(outline.generatingWords.keys(), isPartOfName))
      found.insert(number);
  }
  return found;
}

void SourceIndex::addOneIncluder(const File& file, const Sources& loaded, Sources& chosen) const {
  if (file.isKnown) return;
  const auto cost = [&](std::size_t source) {
    const File* main = units[source].front();
    return std::tuple(main != &file, !loaded.contains(source) && !chosen.contains(source),
                      path::stem(main->path) != path::stem(file.path), units[source].size());
  };
  chosen.insert(*std::ranges::min_element(file.includers, {}, cost));
}

Sources SourceIndex::withClassesDerivedFrom(StringRef base, const Sources& loaded) const {
  llvm::StringSet<> family{base}, patterns;
  llvm::SetVector<const File*> homes;
  for (std::size_t before = 0; std::exchange(before, family.size()) != family.size();)
    for (const File& file : llvm::make_second_range(files))
      for (const Outline::Class& each : file.outline.classes) {
        if (!intersect(each.bases, family)) continue;
        family.insert(each.name);
        if (each.kind == Outline::Class::Pattern) patterns.insert(each.name);
        if (each.kind != Outline::Class::Alias) homes.insert(&file);
      }
  Sources chosen;
  for (const File& file : llvm::make_second_range(files)) {
    if (intersect(family, file.outline.generatingWords)) homes.insert(&file);
    if (!intersect(patterns, file.outline.words)) continue;
    homes.insert(&file);
    // An alias of an instance makes no object, so its users count too.
    for (const Outline::Class& alias : file.outline.classes)
      if (alias.kind == Outline::Class::Alias && intersect(alias.bases, patterns))
        for (const std::size_t source : file.includers)
          if (units[source].front()->outline.words.contains(alias.name)) chosen.insert(source);
  }
  // Sources first, since they may include the headers.
  for (const bool ofSources : {true, false})
    for (const File* file : homes)
      if (isCppSource(file->path) == ofSources) addOneIncluder(*file, loaded, chosen);
  return chosen;
}

Sources SourceIndex::takingAddresses(const Symbol& symbol, const Sources& loaded) const {
  // What std::function calls is made where it is given a callable.
  const bool isInvoker = symbol.key.contains("_Any_data");
  Sources chosen;
  for (const File& file : llvm::make_second_range(files)) {
    const auto declaresAddressed = [&](const File* header) {
      return llvm::any_of(file.outline.addressed.keys(), [&](StringRef name) {
        const auto found = header->outline.arities.find(name);
        return found != header->outline.arities.end() &&
               found->second.contains(symbol.parameters - (isInvoker ? 1 : 0));
      });
    };
    if ((isInvoker && file.outline.words.contains("function") &&
         (file.outline.hasLambda || file.outline.words.contains("operator") || file.outline.words.contains("bind"))) ||
        llvm::any_of(units[file.includers.front()], declaresAddressed))
      addOneIncluder(file, loaded, chosen);
  }
  return chosen;
}

Sources SourceIndex::callers(StringRef header) const {
  Sources found;
  for (const File& file : llvm::make_second_range(files))
    for (const Outline::Include& include : file.outline.includes)
      if (path::filename(include.name) == header) found.set_union(file.includers);
  return found;
}

Sources SourceIndex::includersOf(StringRef spelling) const {
  const auto found = files.find(realPath(spelling.str()));
  return found == files.end() ? Sources() : found->second.includers;
}

std::vector<std::string> SourceIndex::filesRead() const {
  const auto paths = llvm::make_first_range(files);
  return {paths.begin(), paths.end()};
}

} // namespace sgc
