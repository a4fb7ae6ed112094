// The effects of library functions that their declarations do not show.
#pragma once

#include <clang/AST/Decl.h>

namespace sgc {

enum class Listed : std::uint8_t {
  Prints,          // turns its arguments into text
  Observes,        // gives nothing through which a derivative could be wanted
  Synchronizes,    // is made for threads to call on one object at once
  Draws,           // gives a pseudo-random number, and changes only its engine and its distribution
  UsesSystem,      // depends on a file, a clock or a device
  Varies,          // may give different ranks different results for the same arguments
  AsksThread,      // depends on which of OpenMP's threads calls it
  Queries,         // touches nothing of the program's but what it is handed
  HandlesBytes,    // works on the bytes of an object, whatever its type
  NotSmooth,       // its source would give a derivative that misleads, as that of a draw that jumps
  Special,         // a special function, whose source would give the derivative of an approximation
  ChecksAlignment, // only asserts that an address suits vector instructions, which lowered code does not use
  SkipsZeros,      // leaves out the work for an entry that is zero, though that may have a derivative
  Prunes,          // leaves the zeros out of its result, and with them their derivatives
  CutsSteps,       // shortens its last step to reach a time, unless whole steps land on that
  Rejects,         // its draws jump as its first parameter changes, but are smooth in any other
  ErasesType,      // may hold anything
  Bulky,           // works in constant expressions, yet is better called natively on data
};

// Only whole names count, and only in the library that the table gives for them.
bool isListed(const clang::FunctionDecl* function, Listed effect);
bool isListed(const clang::CXXRecordDecl* record, Listed effect); // as a whole

} // namespace sgc
