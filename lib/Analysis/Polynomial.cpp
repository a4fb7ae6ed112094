#include "Analysis/Polynomial.h"

namespace sgc {
namespace {

// Past these a value stays an atom.
constexpr int deepestExpansion = 12;
constexpr std::size_t mostTerms = 24;

Polynomial expand(Value* value, int depth);

std::optional<Polynomial> expandOp(const Op* op, int depth) {
  const Type type = op->result()->type;
  // Narrower arithmetic may wrap, but for that of an int.
  if (!type.isInteger() || (type.size() < 8 && type.scalar != Scalar::I32)) return std::nullopt;
  const auto operand = [&](unsigned k) { return expand(op->operands[k], depth + 1); };
  if (op->is<Add>()) return operand(0) + operand(1);
  if (op->is<Sub>()) return operand(0) - operand(1);
  if (op->is<Mul>()) return operand(0) * operand(1);
  if (const Cast* cast = op->as<Cast>(); cast && cast->input()->type.isInteger() && (type.size() == 8 || cast->exact))
    return expand(cast->input(), depth);
  if (const Distance* count = op->as<Distance>(); count && rootOf(count->left()) == rootOf(count->right()))
    return (Polynomial::offsetOf(count->left()) - Polynomial::offsetOf(count->right())).exactQuotient(count->stride);
  return std::nullopt;
}

Polynomial expand(Value* value, int depth) {
  value = resolved(value);
  std::optional<Polynomial> expanded = value->integer();
  if (value->op && value->op->isPure() && depth < deepestExpansion) expanded = expandOp(value->op, depth);
  const bool fits = expanded && expanded->terms().size() <= mostTerms && expanded->isModest();
  return fits ? *expanded : Polynomial::Atom{value};
}

} // namespace

Polynomial Polynomial::of(Value* integer) { return expand(integer, 0); }

Polynomial Polynomial::offsetOf(Value* pointer) {
  const AddressOp* op = resolved(pointer)->definedBy<AddressOp>();
  if (!op) return 0;
  if (const Index* index = op->as<Index>()) return offsetOf(op->base()) + of(index->position()) * index->stride;
  return offsetOf(op->base()) + (op->is<Field>() ? op->as<Field>()->offset : 0);
}

void Polynomial::add(const Term& term) {
  auto* alike = llvm::find_if(all, [&](const Term& each) { return each.hasAtoms(term.atoms); });
  if (alike == all.end()) alike = all.insert(alike, term);
  else alike->coefficient += term.coefficient;
  if (alike->coefficient == 0) all.erase(alike);
}

std::optional<std::int64_t> Polynomial::constant() const {
  if (all.empty()) return 0;
  if (all.size() > 1 || !all[0].atoms.empty() || !isModest()) return std::nullopt;
  return static_cast<std::int64_t>(all[0].coefficient);
}

bool Polynomial::anyAtom(llvm::function_ref<bool(Atom)> test) const {
  return llvm::any_of(all, [&](const Term& term) { return llvm::any_of(term.atoms, test); });
}

Polynomial operator+(Polynomial left, const Polynomial& right) {
  for (const Polynomial::Term& term : right.all) left.add(term);
  return left;
}

Polynomial operator*(const Polynomial& left, const Polynomial& right) {
  Polynomial product;
  for (const Polynomial::Term& x : left.all)
    for (Polynomial::Term y : right.all) {
      y.coefficient *= x.coefficient;
      y.atoms.insert(y.atoms.begin(), x.atoms.begin(), x.atoms.end());
      product.add(y);
    }
  return product;
}

std::optional<Polynomial> Polynomial::factorOf(Atom atom) const {
  Polynomial factor;
  for (Term term : all) {
    const std::size_t degree = term.atoms.size();
    llvm::erase(term.atoms, atom);
    if (degree > term.atoms.size() + 1) return std::nullopt;
    if (degree > term.atoms.size()) factor.add(term);
  }
  return factor;
}

Polynomial Polynomial::roundedQuotient(const Polynomial& divisor) const {
  const Term& leading = *std::ranges::max_element(divisor.all, {}, [](const Term& each) { return each.atoms.size(); });
  Polynomial quotient;
  for (Term term : all) {
    const auto cancels = [&](Atom atom) {
      auto* found = llvm::find(term.atoms, atom);
      return found != term.atoms.end() && (term.atoms.erase(found), true);
    };
    if (!llvm::all_of(leading.atoms, cancels)) continue;
    term.coefficient = floorDiv(2 * term.coefficient + leading.coefficient, 2 * leading.coefficient);
    quotient.add(term);
  }
  return quotient;
}

std::optional<Polynomial> Polynomial::exactQuotient(std::int64_t divisor) const {
  const Polynomial quotient = roundedQuotient(divisor);
  return quotient * divisor == *this ? std::optional(quotient) : std::nullopt;
}

Polynomial Polynomial::substituted(llvm::function_ref<Polynomial(Atom)> replacement) const {
  Polynomial sum;
  for (const Term& term : all) {
    Polynomial product;
    product.add({term.coefficient, {}});
    for (const Atom atom : term.atoms) product = product * replacement(atom);
    sum = sum + product;
  }
  return sum;
}

Polynomial Polynomial::with(Value* value, const Polynomial& replacement) const {
  return substituted([&](Atom atom) { return atom.value == value ? replacement : atom; });
}

Value* Polynomial::build(Builder& b, llvm::function_ref<Value*(Value*)> valueOf) const {
  if (!isModest() || anyAtom([&](Atom atom) { return !valueOf(atom.value); })) return nullptr;
  Value* sum = b.zero(Scalar::I64);
  for (const Term& term : all) {
    Value* product = b.integer(Scalar::I64, static_cast<std::int64_t>(term.coefficient));
    for (const Atom atom : term.atoms) product = b.mul(b.cast(valueOf(atom.value), Scalar::I64), product);
    sum = b.add(sum, product);
  }
  return sum;
}

} // namespace sgc
