#include "Project/Project.h"

#include "IR/Text.h"
#include "Ops/Calls.h"
#include "Support/Files.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
using llvm::StringRef;

namespace {

std::string titleOf(const Symbol& symbol) {
  if (symbol.name.empty()) return "a function that is called through a pointer";
  return "'" + (symbol.owner.empty() ? "" : symbol.owner.str() + "::") + symbol.name.str() + "'";
}

bool isSamePlace(const Location* a, const Location* b) {
  return !a || !b || (a->line == b->line && realPath(a->file.str()) == realPath(b->file.str()));
}

std::string firstErrorIn(StringRef messages) {
  for (const StringRef line : llvm::split(messages, '\n'))
    if (line.contains("error: ")) return line.str();
  return messages.split('\n').first.str();
}

} // namespace

SourceIndex& Project::index() {
  if (!builtIndex) builtIndex.emplace(offers.files, entry.dependencies);
  return *builtIndex;
}

Sources Project::namedSources() const {
  const auto numbers = llvm::seq(offers.namedCount);
  return {numbers.begin(), numbers.end()};
}

Sources Project::loadedSources() const {
  const auto numbers = llvm::make_first_range(loaded);
  return {numbers.begin(), numbers.end()};
}

Sources Project::includersOf(const GeneratedHeader& header) {
  return index().callers(llvm::sys::path::filename(header.path));
}

void Project::load(const Sources& sources) {
  std::vector<std::size_t> numbers;
  std::vector<const ListedFile*> files;
  for (const std::size_t source : sources)
    if (!loaded.contains(source) && !failures.contains(source))
      numbers.push_back(source), files.push_back(&offers.files[source]);
  if (files.empty()) return;
  if (loaded.empty()) cache.keepOnly(offers.files);
  for (GeneratedHeader& header : headers)
    if (header.text && (&header == &headers.front() || llvm::any_of(includersOf(header), [&](std::size_t k) {
          return llvm::is_contained(numbers, k);
        })))
      cache.provide(header.path, std::exchange(header.text, nullptr)());
  std::vector<Cache::Outcome> outcomes = cache.get(files);
  for (auto [source, file, outcome] : llvm::zip(numbers, files, outcomes)) {
    if (!outcome.file) {
      failures[source] = outcome.errors;
      continue;
    }
    entry.diagnostics.remark(nullptr, outcome.wasCached ? "took '" + file->path + "' from the cache"
                                                        : "lowered '" + file->path + "'");
    link(source, std::move(*outcome.file));
  }
}

void Project::link(std::size_t source, ExportedFile exported) {
  const ListedFile& listed = offers.files[source];
  Loaded& file = loaded[source] = {std::move(exported), {}, {}};
  Module& module = entry.module;
  const std::size_t first = module.functions.size();
  if (llvm::Error error = parse(module.keep(file.exported.ir), listed.path, module)) {
    entry.diagnostics.error(nullptr, "internal error in the IR of " + llvm::toString(std::move(error)));
    return;
  }
  const auto functions = llvm::ArrayRef(module.functions).drop_front(first);
  for (const Definition& each : functions.front()->body->ops.front()->as<Exports>()->definitions)
    file.definitions[each.key].push_back(each);
  file.thunks = callThroughThunks(module, functions, listed.path, listed.command.isC);
}

void Project::reportFailures(const Sources& sources, const Symbol& symbol, bool areNeeded) {
  for (const std::size_t source : sources) {
    const auto failure = failures.find(source);
    if (failure == failures.end() || failure->second.empty()) continue;
    const std::string& path = offers.files[source].path;
    if (areNeeded || source < offers.namedCount) {
      llvm::errs() << std::exchange(failure->second, "");
      entry.diagnostics.error(nullptr, "cannot read '" + path + "', in looking for " + titleOf(symbol) +
                                           "; the tool parses it with Clang, as " +
                                           (offers.files[source].command.isC ? "C" : "C++20"));
    } else if (skipped.insert(source).second) {
      llvm::WithColor::note(llvm::errs(), "shardgrad") << "skipped '" << path << "', in looking for " << titleOf(symbol)
                                                       << ": " << firstErrorIn(failure->second) << '\n';
    }
  }
}

void Project::search(const Symbol& symbol) {
  if (offers.files.empty() || !searched.insert(symbol.key).second) return;
  if (symbol.binding != Symbol::Direct) {
    Sources sources = namedSources();
    if (symbol.binding == Symbol::Virtual) {
      sources.set_union(index().withClassesDerivedFrom(symbol.owner, loadedSources()));
    } else {
      sources.set_union(includersOf(headers.front()));
      sources.set_union(index().takingAddresses(symbol, loadedSources()));
    }
    load(sources);
    return reportFailures(sources, symbol, false);
  }
  const Sources likely = index().likelyDefiners(symbol);
  Sources tried;
  const auto finds = [&](const Sources& sources) {
    load(sources);
    tried.set_union(sources);
    return !inLoadedFiles(symbol).empty();
  };
  if (!finds(likely) && !finds(index().possibleDefiners(symbol)) && !finds(namedSources()))
    reportFailures(likely, symbol, true);
  reportFailures(tried, symbol, false);
}

std::vector<Project::Found> Project::inLoadedFiles(const Symbol& symbol) const {
  std::vector<Found> found;
  for (const auto& [source, file] : loaded)
    for (const Definition& definition : file.definitions.lookup(symbol.key)) found.push_back({definition, source});
  return found;
}

// Many files may have one inline definition. Otherwise they belong to different programs.
void Project::checkRivals(const Found& chosen, const Found& rival, const Symbol& symbol) {
  const Location *first = chosen.definition.function->location, *second = rival.definition.function->location;
  const std::string title =
      chosen.definition.title.empty() ? titleOf(symbol) : "'" + chosen.definition.title.str() + "'";
  if (offers.files[chosen.source].path == offers.files[rival.source].path) {
    if (loaded[chosen.source].exported.ir != loaded[rival.source].exported.ir)
      entry.diagnostics.error(first, "the file that defines " + title +
                                         " is compiled twice, with flags that change it; give -p a database that "
                                         "lists it once");
  } else if (symbol.binding != Symbol::Pointer && !isSamePlace(first, second) &&
             (chosen.source < offers.namedCount) == (rival.source < offers.namedCount)) {
    entry.diagnostics
        .error(first, title + " is defined in two files; name only the one that this program links with --with")
        .notes.push_back({second, "the other definition"});
  }
}

std::vector<Definition> Project::find(const Symbol& symbol, Search extent) {
  std::vector<Definition> all = entry.definitions->find(symbol, extent);
  const bool isDirect = symbol.binding == Symbol::Direct;
  if (isDirect && !all.empty()) return all;
  // A file that happens to be loaded may not be the only one with a definition.
  if (extent == InAllFiles) search(symbol);
  else if (isDirect && !inLoadedFiles(symbol).empty()) load(index().likelyDefiners(symbol));

  llvm::StringMap<std::optional<Found>> byIdentity;
  for (const Definition& own : all) byIdentity[own.identity];
  for (const Found& found : inLoadedFiles(symbol)) {
    const auto [earlier, isNew] = byIdentity.try_emplace(found.definition.identity, found);
    if (isNew) all.push_back(found.definition), loaded[found.source].isUsed = true;
    else if (earlier->second && earlier->second->source != found.source) checkRivals(*earlier->second, found, symbol);
  }
  return all;
}

std::vector<OtherFile> Project::filesUsed() const {
  std::vector<OtherFile> used;
  for (const auto [source, listed] : llvm::enumerate(offers.files))
    if (const auto file = loaded.find(source); file != loaded.end() && file->second.isUsed)
      used.push_back({listed.path, listed.command.isC, file->second.exported.assumptions, file->second.exported.macros,
                      file->second.thunks});
    else if (source < offers.namedCount && (used.empty() || used.back().path != listed.path))
      used.push_back({listed.path, listed.command.isC});
  return used;
}

void Project::checkStrongDefinition() {
  const Sources callers = includersOf(headers.front());
  if (callers.size() != 1) return; // more may be separate programs
  for (const std::size_t source : index().includersOf(entry.strongDefinition->file))
    if (offers.files[source].path != offers.files[callers.front()].path) {
      const auto name = [&](std::size_t k) {
        return "'" + llvm::sys::path::filename(offers.files[k].path).str() + "'";
      };
      entry.diagnostics.warning(entry.strongDefinition,
                                "this definition is not inline, and both " + name(source) +
                                    " and, through the generated header, " + name(callers.front()) +
                                    " include it, so it may be defined twice; make it inline, move it to a source "
                                    "file, or call the derivatives from " +
                                    name(source));
      return;
    }
}

// Not the generated headers: two runs may each read the other's, and what they are made from is listed.
std::vector<std::string> Project::dependencies() const {
  std::vector<std::string> paths = builtIndex ? builtIndex->filesRead() : std::vector<std::string>();
  for (const auto& [source, file] : loaded) {
    llvm::append_range(paths, offers.files[source].command.responseFiles);
    for (const ExportedFile::Dependency& each : file.exported.dependencies)
      if (!each.path.ends_with(".sg.h")) paths.push_back(each.path);
  }
  return paths;
}

} // namespace sgc
