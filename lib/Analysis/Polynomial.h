// Integers and addresses as polynomials in the values that they are computed from.
#pragma once

#include "Ops/Ops.h"

#include <llvm/ADT/DynamicAPInt.h>

namespace sgc {

// A 64-bit value counts as signed, and its arithmetic as exact: an index that truly wrapped would leave its array.
class Polynomial {
public:
  struct Atom {
    Value* value;
    bool isLater = false; // it stands for the value in another iteration
    bool operator==(const Atom&) const = default;
  };
  using Atoms = llvm::SmallVector<Atom, 2>;
  struct Term {
    llvm::DynamicAPInt coefficient;
    Atoms atoms;
    bool hasAtoms(const Atoms& others) const { return std::ranges::is_permutation(atoms, others); }
  };

  Polynomial(std::int64_t constant = 0) { add({llvm::DynamicAPInt(constant), {}}); }
  Polynomial(Atom atom) { add({llvm::DynamicAPInt(1), {atom}}); }
  static Polynomial of(Value* integer);
  // The bytes from `rootOf(pointer)` to the pointer.
  static Polynomial offsetOf(Value* pointer);

  llvm::ArrayRef<Term> terms() const { return all; }
  std::optional<std::int64_t> constant() const;
  // Larger coefficients belong to hashes, which do wrap.
  bool isModest() const {
    return llvm::all_of(all, [](const Term& term) { return abs(term.coefficient) <= std::int64_t{1} << 40; });
  }
  bool anyAtom(llvm::function_ref<bool(Atom)> test) const;

  friend Polynomial operator+(Polynomial left, const Polynomial& right);
  friend Polynomial operator*(const Polynomial& left, const Polynomial& right);
  friend Polynomial operator-(const Polynomial& left, const Polynomial& right) { return left + right * -1; }
  bool operator==(const Polynomial& other) const { return (*this - other).all.empty(); }

  // What the atom is multiplied by, unless it has a higher power too.
  std::optional<Polynomial> factorOf(Atom atom) const;
  // A quotient that leaves a small remainder.
  Polynomial roundedQuotient(const Polynomial& divisor) const;
  std::optional<Polynomial> exactQuotient(std::int64_t divisor) const;
  Polynomial substituted(llvm::function_ref<Polynomial(Atom)> replacement) const;
  Polynomial with(Value* value, const Polynomial& replacement) const;

  // Appends what computes it as an i64. Null if `valueOf` gives null for an atom.
  Value* build(Builder& b, llvm::function_ref<Value*(Value*)> valueOf) const;

private:
  void add(const Term& term);

  llvm::SmallVector<Term, 2> all; // in the order that they came, so that output does not depend on addresses
};

} // namespace sgc
