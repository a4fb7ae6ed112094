// What the user's program says of the objects that pointers lead to. Like names, it changes only how code reads.
#pragma once

#include "IR/Attributes.h"

namespace sgc {

// Without const. In the C++ text here, $ stands for the object.
struct SourceType {
  // Generated code may not name a member, may get a copy of it, may refer to it, or may also change it.
  enum Reach : std::uint8_t { Hidden, Copy, Constant, Mutable };
  friend constexpr llvm::StringRef namesOf(Reach /*reach*/) { return "hidden, copy, constant, mutable"; }

  struct Member {
    const SourceType* type;
    std::int64_t offset;
    std::string word = {}; // what it adds to the name of a variable
    std::string expression = {};
    Reach reach = Hidden;
    ATTRIBUTES(type, offset, word, expression, reach);
  };
  using Path = llvm::SmallVector<Member, 4>;

  std::string spelling; // empty if generated code cannot name it
  std::string noun;     // a name for an object that has none
  std::int64_t size = 0;
  std::optional<Scalar> scalar;        // if it is exactly that number, or any pointer to data
  const SourceType* pointee = nullptr; // of a pointer
  const SourceType* element = nullptr; // of an array, with `first` as the pointer to its elements
  std::string first;
  std::vector<Member> members; // inherited ones too
  ATTRIBUTES(spelling, noun, size, scalar, pointee, element, first, members);

  // The object and then each member or element that holds the byte at `offset`, with that byte's offset in it.
  Path pathTo(std::int64_t offset) const;
};

// The part of a path up to the first object that starts at its byte. Empty if none does.
SourceType::Path outermostObject(SourceType::Path path);
// The name of where a path leads, given that of the object where it starts.
std::string nameAlong(llvm::StringRef object, llvm::ArrayRef<SourceType::Member> path);

} // namespace sgc
