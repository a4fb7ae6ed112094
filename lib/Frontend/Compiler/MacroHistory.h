// What each macro is at each #include, when the real compiler preprocesses the source.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem/UniqueID.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace sgc {

class MacroHistory {
public:
  using Time = std::size_t;

  // From the output of -E -dD.
  explicit MacroHistory(llvm::StringRef output);

  // When the #include on this line has been read, in the first reading of the file. Line 0 is the file's start.
  std::optional<Time> timeAfter(llvm::sys::fs::UniqueID file, unsigned line) const;
  // What follows `#define `. It is empty after an #undef, and null if nothing has set the macro yet.
  const std::string* definition(llvm::StringRef name, Time time) const;

private:
  std::map<llvm::sys::fs::UniqueID, std::map<unsigned, Time>> resumptions; // by the line that comes next
  llvm::StringMap<std::map<Time, std::string>> definitions;
};

} // namespace sgc
