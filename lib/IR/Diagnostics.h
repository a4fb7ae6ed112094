// What the passes have to say about the user's source. The frontend prints it.
#pragma once

#include "IR/IR.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

struct Diagnostic {
  struct Note {
    const Location* location;
    std::string message;
  };

  enum Level : std::uint8_t { Error, Warning, Remark };

  Level level;
  const Location* location;
  std::string message;
  std::vector<Note> notes; // besides one for each call that leads to `location`
};

class Diagnostics {
public:
  std::vector<Diagnostic> all;

  Diagnostic& error(const Location* location, std::string message) {
    return all.emplace_back(Diagnostic{Diagnostic::Error, location, std::move(message), {}});
  }
  Diagnostic& warning(const Location* location, std::string message) {
    return all.emplace_back(Diagnostic{Diagnostic::Warning, location, std::move(message), {}});
  }
  void remark(const Location* location, std::string message) {
    all.push_back({Diagnostic::Remark, location, std::move(message), {}});
  }
  std::size_t errorCount() const {
    return llvm::count_if(all, [](const Diagnostic& each) { return each.level == Diagnostic::Error; });
  }
  bool hasErrors() const { return errorCount() > 0; }
};

} // namespace sgc
