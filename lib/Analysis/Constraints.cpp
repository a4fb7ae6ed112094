#include "Analysis/Constraints.h"

#include <llvm/Analysis/ConstraintSystem.h>

namespace sgc {

// Each product of atoms counts as a variable of its own. Leaving out a row only admits more solutions.
bool Constraints::mayHold() const {
  llvm::SmallVector<Polynomial::Atoms> columns(1);
  const auto columnOf = [&](const Polynomial::Term& term) {
    return llvm::find_if(columns, [&](const Polynomial::Atoms& each) { return term.hasAtoms(each); });
  };
  for (const Polynomial& each : nonNegative)
    for (const Polynomial::Term& term : each.terms())
      if (columnOf(term) == columns.end()) columns.push_back(term.atoms);

  llvm::ConstraintSystem system;
  for (const Polynomial& each : nonNegative) {
    if (each.constant().value_or(0) < 0) return false;
    if (!each.isModest()) continue;
    // A row says that row[0] >= row[1] x1 + row[2] x2 + ...
    llvm::SmallVector<std::int64_t> row(columns.size());
    for (const Polynomial::Term& term : each.terms())
      row[columnOf(term) - columns.begin()] =
          static_cast<std::int64_t>(term.coefficient) * (term.atoms.empty() ? 1 : -1);
    system.addVariableRow(row);
  }
  return system.size() == 0 || system.mayHaveSolution();
}

bool Constraints::mayHoldWith(std::initializer_list<Polynomial> more) const {
  Constraints all = *this;
  all.nonNegative.append(more);
  return all.mayHold();
}

// With x = stride * row + column and a positive stride, x is zero only if the column makes up for whole rows, or if
// both are zero.
bool Constraints::mayBeZero(const Polynomial& x, llvm::ArrayRef<Polynomial> strides) const {
  if (!mayHoldWith({x, 0 - x})) return false;
  for (const auto [k, stride] : llvm::enumerate(strides)) {
    if (stride == 1 || llvm::is_contained(strides.take_front(k), stride)) continue;
    const Polynomial row = x.roundedQuotient(stride), column = x - stride * row;
    if (row == 0 || mayHoldWith({0 - stride}) || mayHoldWith({row - 1, 0 - column - stride}) ||
        mayHoldWith({-1 - row, column - stride}))
      continue;
    llvm::SmallVector<Polynomial> others(strides);
    llvm::erase(others, Polynomial(stride));
    return Constraints(*this).requireAtLeast(row, 0).requireAtLeast(0, row).mayBeZero(column, others) &&
           Constraints(*this).requireAtLeast(column, 0).requireAtLeast(0, column).mayBeZero(row, others);
  }
  return true;
}

} // namespace sgc
