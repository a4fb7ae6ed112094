#include "Ops/Special.h"

#include "Ops/Builder.h"
#include "Ops/External.h"

#include <llvm/Support/raw_ostream.h>

namespace sgc {

DEFINE_OP(Special, "special");

Value* Special::timesPartial(Derivatives& rules, Value* d, unsigned position) const {
  if (position == 0) return nullptr;
  Special* partial = rules.b.createLike(this, operands);
  partial->by.insert(llvm::upper_bound(partial->by, position - 1), position - 1);
  return rules.times(rules.b.cast(d, result()->type.scalar), partial->result());
}

std::optional<Values> Special::expand(Builder& b) const {
  if (by.empty()) return Values{value()};
  std::string code;
  llvm::raw_string_ostream out(code);
  out << "special::derivative<";
  llvm::interleaveComma(by, out);
  out << ">([](auto... duals) { return special::" << formula << "(duals...); }";
  for (const unsigned position : llvm::seq<unsigned>(operands.size())) out << ", $" << position;
  out << ')';
  NativeCall* call = b.create<NativeCall>(operands, result()->type, b.module.keep(code),
                                          CallTraits{.pure = true, .contained = true, .neverThrows = true});
  call->callee = "slope";
  call->declaration = "#include <shardgrad/special/formulas.h>\n";
  return Values{call->result()};
}

} // namespace sgc
