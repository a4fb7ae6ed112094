// What bindings for another language need to know of the entry points, beyond their C++ spelling.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sgc {

// A position in Bindings::types. A struct may hold vectors of itself, so the types are not a tree.
using TypeNumber = std::size_t;

struct BoundType {
  struct Field {
    std::string name, comment;
    TypeNumber type;
    bool isDifferentiable, hasDefault, isLocal;
  };
  struct Enumerator {
    std::string name, value;
  };

  std::string kind;                  // number, text, enum, sequence, sharded, rows, optional, tuple or struct
  std::string dtype;                 // NumPy's name for a number, or for an enum's underlying type
  std::vector<TypeNumber> parts;     // the element type, or a tuple's members
  std::optional<std::uint64_t> size; // of a sequence, if it is fixed

  // Only structs and enums have these.
  std::string spelling, name, comment;
  std::vector<std::string> scope; // its namespaces, outermost first
  std::vector<Field> fields;      // with those of its bases
  std::vector<Enumerator> enumerators;
};

struct BoundEntry {
  std::string comment;
  std::vector<std::string> scope;
  std::string instance; // its template arguments, as a user would write them
  std::vector<TypeNumber> parameters;
  TypeNumber value;
  std::optional<TypeNumber> aux;
};

struct Bindings {
  std::vector<BoundType> types;
  std::vector<BoundEntry> entries; // in the order of Interface::entries
};

} // namespace sgc
