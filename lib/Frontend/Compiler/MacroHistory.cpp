#include "Frontend/Compiler/MacroHistory.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

namespace sgc {
using llvm::StringRef;

namespace {

// Takes the rest of a string literal from the front of `text`.
std::string takeQuotedPath(StringRef& text) {
  std::string path;
  for (; !text.empty() && !text.consume_front("\""); text = text.substr(1)) {
    unsigned code = 0;
    if (text.consume_front("\\") && !text.take_front(3).getAsInteger(8, code)) text = text.substr(2);
    path += code != 0 ? std::string(1, static_cast<char>(code)) : text.take_front().str();
  }
  return path;
}

} // namespace

MacroHistory::MacroHistory(StringRef output) {
  std::map<llvm::sys::fs::UniqueID, unsigned> readings;
  Time now = 0;
  for (StringRef line : llvm::split(output, '\n')) {
    ++now;
    unsigned next = 0;
    if (line.consume_front("#define ")) {
      definitions[line.take_until([](char c) { return c == ' ' || c == '('; })][now] = line;
    } else if (line.consume_front("#undef ")) {
      definitions[line.trim()][now] = "";
    } else if (line.consume_front("# ") && !line.consumeInteger(10, next) && line.consume_front(" \"")) {
      // A line marker: `# 7 "file" 1` enters a file, and with a 2 it returns to one.
      const std::string path = takeQuotedPath(line);
      const bool enters = line.starts_with(" 1");
      llvm::sys::fs::UniqueID file;
      if ((enters || line.starts_with(" 2")) && !llvm::sys::fs::getUniqueID(path, file) &&
          (readings[file] += enters) == 1)
        resumptions[file][next] = now;
    }
  }
}

std::optional<MacroHistory::Time> MacroHistory::timeAfter(llvm::sys::fs::UniqueID file, unsigned line) const {
  const auto found = resumptions.find(file);
  if (found == resumptions.end()) return std::nullopt;
  return std::prev(found->second.upper_bound(line + 1))->second;
}

const std::string* MacroHistory::definition(StringRef name, Time time) const {
  const auto found = definitions.find(name);
  if (found == definitions.end()) return nullptr;
  const auto later = found->second.upper_bound(time);
  return later == found->second.begin() ? nullptr : &std::prev(later)->second;
}

} // namespace sgc
