// How a native call finds the source of what it runs, once a derivative turns out to pass through it.
#pragma once

#include "IR/Attributes.h"

namespace sgc {

struct Symbol {
  // What runs is fixed, or depends on the class of the object, or is what the first operand points to.
  enum Binding : std::uint8_t { Direct, Virtual, Pointer };
  friend constexpr llvm::StringRef namesOf(Binding /*binding*/) { return "direct, virtual, pointer"; }

  Binding binding = Direct;
  llvm::StringRef key; // the same in every file
  // For finding the file. A constructor or a destructor has its class's name, and an operator has "operator".
  llvm::StringRef name = {}, owner = {};
  std::int64_t parameters = 0;
  ATTRIBUTES(binding, key, name, owner, parameters);
};

// One function that a symbol may stand for. It takes the operands of the call.
struct Definition {
  llvm::StringRef key;
  Function* function = nullptr;
  // Unless the binding is direct: the class or function that it is for, and whether an object or a pointer is that.
  llvm::StringRef identity = {};
  Function* test = nullptr;
  llvm::StringRef title = {}; // for messages
  ATTRIBUTES(key, function, identity, test, title);

  bool operator==(const Definition&) const = default;
};

class Definitions {
public:
  // Reading one more file takes seconds, so the caller says whether that is called for.
  enum Search : bool { InFilesRead, InAllFiles };

  virtual std::vector<Definition> find(const Symbol& symbol, Search search) = 0;

protected:
  ~Definitions() = default;
};

} // namespace sgc
