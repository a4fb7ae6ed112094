// What a file seems to hold, judged by its tokens alone. It only guides the choice of files to parse.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <set>
#include <string>
#include <vector>

namespace sgc {

struct Outline {
  struct Include {
    std::string name;
    bool isAngled;
  };
  // Of a function, outside any class. An operator's name is "operator".
  struct Definition {
    std::vector<std::string> scopes; // the namespaces around it, and those that qualify its name
    bool isRepeatable;               // it is inline or a template
  };
  struct Class {
    // A pattern is a template or a macro. It gives classes where it is named.
    enum Kind : std::uint8_t { Plain, Pattern, Alias };

    Kind kind;
    std::string name;
    llvm::StringSet<> bases; // all the words in the list
  };

  std::vector<Include> includes;
  llvm::StringMap<std::vector<Definition>> definitions; // by name, without those that have internal linkage
  std::vector<Class> classes;
  llvm::StringMap<llvm::StringSet<>> macros;       // with the words of their bodies
  llvm::StringMap<std::set<std::int64_t>> arities; // of the functions that it declares
  llvm::StringSet<> words;
  llvm::StringSet<> outerWords;      // at namespace scope
  llvm::StringSet<> generatingWords; // there, in an explicit instantiation or as a macro's argument
  llvm::StringSet<> addressed;       // names that may stand for a function's address
  bool hasLambda = false;
};

Outline outlineOf(const std::string& text);

} // namespace sgc
