#include "Project/Cache.h"

#include "Support/CppText.h"
#include "Support/Files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Threading.h>

#include <cstdio>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

namespace sgc {
using llvm::StringRef;

namespace {

// An entry is a list of strings, each after its length.
struct EntryWriter {
  std::string bytes;

  void text(const std::string& value) { bytes += std::to_string(value.size()) + ":" + value + "\n"; }
  void number(auto value) { text(std::to_string(static_cast<std::size_t>(value))); }
  void list(const auto& items, auto each) {
    number(items.size());
    for (const auto& item : items) each(item);
  }
};

struct EntryReader {
  StringRef rest;
  bool isSound = true;

  void text(std::string& value) {
    std::size_t size = 0;
    isSound = isSound && !rest.consumeInteger(10, size) && rest.consume_front(":") && size < rest.size();
    if (!isSound) return;
    value = rest.take_front(size);
    rest = rest.drop_front(size + 1);
  }
  template <class T> void number(T& value) {
    std::string digits;
    text(digits);
    value = static_cast<T>(std::strtoull(digits.c_str(), nullptr, 10));
  }
  void list(auto& items, auto each) {
    std::size_t size = 0;
    for (number(size); isSound && items.size() < size;) each(items.emplace_back());
  }
};

void transfer(auto& entry, auto& file) {
  const auto text = [&](auto& value) { entry.text(value); };
  entry.list(file.dependencies, [&](auto& each) { text(each.path), text(each.hash); });
  entry.list(file.macros.users, text);
  entry.list(file.macros.others, text);
  entry.list(file.assumptions, [&](auto& each) {
    entry.number(each.kind), entry.number(each.place);
    text(each.text), text(each.subject), text(each.macro);
  });
  text(file.ir);
}

std::string versionOf(const std::string& program) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(program, status)) return "";
  return std::to_string(status.getSize()) + " " +
         std::to_string(status.getLastModificationTime().time_since_epoch().count());
}

std::string commandText(const ListedFile& source) {
  EntryWriter text;
  text.text(source.path);
  text.text(source.command.folder);
  text.list(source.command.program, [&](const std::string& word) { text.text(word); });
  text.list(source.command.flags, [&](const CompilerFlag& flag) { text.text(flag.name + flag.value.value_or("")); });
  return text.bytes;
}

// A process of its own gives a job its own working folder and messages, and frees its memory at once.
class Subprocess {
public:
  explicit Subprocess(llvm::function_ref<bool()> job) : messages(std::tmpfile()), id(messages ? fork() : -1) {
    if (id < 0) problem = std::strerror(errno);
    if (id != 0) return;
    dup2(fileno(messages), STDERR_FILENO);
    _exit(job() ? 0 : 1);
  }

  // Returns what it printed, if it failed.
  std::optional<std::string> wait() {
    int status = 0;
    while (id > 0 && waitpid(id, &status, 0) < 0 && errno == EINTR) continue;
    std::string text = id < 0 ? "cannot start a process: " + problem + "\n" : "";
    if (messages) {
      std::fseek(messages, 0, SEEK_SET);
      for (int c = 0; (c = std::fgetc(messages)) != EOF;) text += static_cast<char>(c);
      std::fclose(messages);
    }
    if (WIFSIGNALED(status)) text += "it ended with signal " + std::to_string(WTERMSIG(status)) + "\n";
    return id > 0 && status == 0 ? std::nullopt : std::optional(text);
  }

private:
  std::FILE* messages;
  pid_t id;
  std::string problem;
};

// The build that runs the tool has other jobs too.
constexpr unsigned mostProcesses = 8;

} // namespace

std::string Cache::pathOf(const ListedFile& source) const {
  return folder + "/" + llvm::sys::path::filename(source.path).str() + "-" + shortHash(commandText(source));
}

std::string Cache::keyOf(const ListedFile& source) const {
  static int anchor = 0;
  std::string key = versionOf(llvm::sys::fs::getMainExecutable(nullptr, &anchor)) + "\n" + commandText(source);
  for (const std::string& word : source.command.program) key += versionOf(word) + "\n";
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    key += StringRef(std::getenv(name)).str() + "\n";
  return key + (options.checksIndices ? "checked\n" : "") + llvm::join(keysWithRules, "\n");
}

void Cache::provide(const std::string& path, const std::string& text) {
  // A path that leads through its folder needs that to exist.
  std::ignore = llvm::sys::fs::create_directories(llvm::sys::path::parent_path(path));
  options.unwrittenFiles[path] = text;
  hashes[path] = hashes[realPath(path)] = shortHash(text);
}

bool Cache::isCurrent(const ExportedFile& file) {
  return llvm::all_of(file.dependencies, [&](const ExportedFile::Dependency& each) {
    std::string& hash = hashes[each.path];
    if (const auto text = hash.empty() ? readFile(each.path) : std::nullopt) hash = shortHash(*text);
    return hash == each.hash;
  });
}

std::optional<ExportedFile> Cache::read(const ListedFile& source) const {
  const std::string bytes = readFile(pathOf(source)).value_or("");
  const auto [checksum, rest] = StringRef(bytes).split('\n');
  if (checksum != shortHash(rest)) return std::nullopt;
  EntryReader entry{rest};
  std::string key;
  entry.text(key);
  if (key != keyOf(source)) return std::nullopt;
  ExportedFile file;
  transfer(entry, file);
  return entry.isSound ? std::optional(std::move(file)) : std::nullopt;
}

bool Cache::lower(const ListedFile& source) const {
  ParseOptions own = options;
  own.source = source.path;
  EntryWriter entry;
  entry.text(keyOf(source));
  const std::optional<ExportedFile> file = exportFile(own, source.command, keysWithRules);
  if (!file) return false;
  transfer(entry, *file);
  llvm::Error error = writeFile(pathOf(source), shortHash(entry.bytes) + "\n" + entry.bytes);
  return !error || complain("cannot write " + llvm::toString(std::move(error)));
}

std::vector<Cache::Outcome> Cache::get(llvm::ArrayRef<const ListedFile*> sources) {
  std::vector<Outcome> outcomes(sources.size());
  std::deque<std::pair<std::size_t, Subprocess>> running;
  const auto finishOldest = [&] {
    auto& [k, process] = running.front();
    if (const std::optional<std::string> errors = process.wait()) outcomes[k].errors = *errors;
    else outcomes[k].file = read(*sources[k]);
    running.pop_front();
  };

  const unsigned limit = std::min(llvm::hardware_concurrency().compute_thread_count(), mostProcesses);
  for (std::size_t k = 0; k < sources.size(); ++k) {
    if (std::optional<ExportedFile> kept = read(*sources[k]); kept && isCurrent(*kept)) {
      outcomes[k] = {std::move(kept), true};
      continue;
    }
    if (running.size() >= limit) finishOldest();
    running.emplace_back(k, Subprocess([&] { return lower(*sources[k]); }));
  }
  while (!running.empty()) finishOldest();
  return outcomes;
}

void Cache::keepOnly(llvm::ArrayRef<ListedFile> offered) const {
  llvm::StringSet<> wanted;
  for (const ListedFile& source : offered) wanted.insert(pathOf(source));
  std::error_code problem;
  for (llvm::sys::fs::directory_iterator entry(folder, problem), end; entry != end && !problem;
       entry.increment(problem))
    if (!wanted.contains(entry->path())) std::ignore = llvm::sys::fs::remove(entry->path());
}

} // namespace sgc
