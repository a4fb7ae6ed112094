#include "Target/Cpp/Lvalues.h"

#include "Target/Cpp/Expressions.h"

namespace sgc {
namespace {

using Step = SourceType::Member;

Lvalue through(const Term& pointer, const std::string& type) {
  return {pointer, {"*" + pointer.within(Term::Unary), Term::Unary}, type};
}

Lvalue named(const std::string& object, const std::string& type) {
  return {{"&" + object, Term::Unary}, {object}, type};
}

// Qualified, or a function of the user's might be found through the pointer's type.
Lvalue reinterpret(const Lvalue& from, std::int64_t offset, const std::string& type) {
  const std::string call = "<" + type + ">(" + from.pointer.text;
  return through(
      {offset == 0 ? "detail::as" + call + ")" : "detail::offset_by" + call + ", " + std::to_string(offset) + ")"},
      type);
}

// Puts the object in place of the expression's $.
std::string substitute(llvm::StringRef expression, const Lvalue& lvalue) {
  auto [before, after] = expression.split('$');
  if (lvalue.object.precedence != Term::Primary && after.consume_front("."))
    return (before + lvalue.pointer.within(Term::Primary) + "->" + after).str();
  return (before + lvalue.object.within(after.starts_with(")") ? Term::Loosest : Term::Primary) + after).str();
}

// Follows a path from the object where it starts. Returns where it got to, and how many bytes are left to go.
std::pair<Lvalue, std::int64_t> follow(Lvalue here, llvm::ArrayRef<Step> path, SourceType::Reach needed) {
  std::int64_t rest = path[0].offset;
  bool isAtOuter = here.type != "void";
  for (const auto [outer, step] : llvm::zip(path, path.drop_front())) {
    const bool isOpen = step.reach >= SourceType::Constant || (&step == &path.back() && step.reach >= needed);
    if (isOpen && !isAtOuter && spell(outer.type) != "void") {
      here = reinterpret(here, std::exchange(rest, outer.offset) - outer.offset, spell(outer.type));
      isAtOuter = true;
    }
    if (!(isAtOuter &= isOpen)) continue;
    Lvalue inner = named(substitute(step.expression, here), spell(step.type));
    if (outer.type->element && outer.offset == step.offset) inner.pointer = {substitute(outer.type->first, here)};
    inner.reach = std::min(here.reach, step.reach);
    here = inner;
    rest = step.offset;
  }
  if (!isAtOuter) here.reach = SourceType::Hidden;
  return {here, rest};
}

// A loop's result is in the variable that carried it.
const Value* holderOf(const Value* value) {
  const Loop* loop = value->definedBy<Loop>();
  return loop ? loop->carried(llvm::find(loop->results, value) - loop->results.begin()) : value;
}

} // namespace

std::string spell(Type type) {
  static constexpr llvm::StringRef scalars[] = {
      "bool",     "std::int8_t", "std::int16_t", "int",    "std::int64_t", "std::uint8_t", "std::uint16_t",
      "unsigned", "std::size_t", "float",        "double", "long double",  "void*"};
  const std::string scalar = scalars[static_cast<int>(type.scalar)].str();
  return type.lanes ? "Lanes<" + scalar + ", N>" : scalar;
}

std::string spell(const SourceType* type) {
  if (!type || type->spelling.empty()) return "void";
  if (type->scalar != Scalar::Ptr) return type->scalar ? spell(*type->scalar) : type->spelling;
  const std::string pointee = spell(type->pointee);
  return pointee == "void" ? pointee : pointee + "*";
}

std::string spellBytes(std::int64_t size, bool interleaved) {
  return std::to_string(size) + (interleaved ? " * N" : "");
}

bool addsWide(const Op* op) {
  const Accumulate* addition = op->as<Accumulate>();
  return addition && addition->type().lanes && !addition->address()->type.lanes && !addition->interleaved;
}

bool isOnStack(const Allocate* op) {
  constexpr std::int64_t largest = 16384, widestTile = 64;
  return !op->count() && op->size * (op->interleaved ? widestTile : 1) <= largest;
}

Lvalues::Lvalues(const Function& function, Expressions& e) : e(e), isEntry(function.isEntry) {
  walk(function.body, [&](const Op* op) {
    if (const ScalarAccess* access = op->as<ScalarAccess>()) {
      const Type type{access->type().scalar, access->interleaved};
      if (!access->untyped && (type.isReal() || (type.lanes && type.isInteger()))) noteNumbers(access->address(), type);
    }
    if (const Contract* product = op->as<Contract>())
      for (const Contract::Role role : Contract::roles)
        noteNumbers(product->matrix(role).pointer, {realOfSize(product->size), product->isInterleaved(role)});
  });
}

// The passes make arrays of their own, and interleave the user's.
void Lvalues::noteNumbers(const Value* pointer, Type type) {
  const auto [base, offset] = splitFields(pointer);
  if (offset != 0 || base->isConstant() || e.pointees.of(base) || (base->owner && !base->owner->parent)) return;
  const Index* index = base->definedBy<Index>();
  if (numbers.try_emplace(holderOf(base), type).second &&
      (index ? index->stride == type.size() : base->definedBy<Splat>() != nullptr))
    noteNumbers(base->op->operands[0], type);
}

std::optional<Type> Lvalues::numbersAt(const Value* pointer) const {
  if (const SourceType* type = e.pointees.of(pointer))
    return type->scalar && type->scalar != Scalar::Ptr ? std::optional<Type>(*type->scalar) : std::nullopt;
  const auto [base, offset] = splitFields(pointer);
  const auto found = numbers.find(holderOf(base));
  return offset == 0 && found != numbers.end() ? std::optional(found->second) : std::nullopt;
}

std::string Lvalues::pointeeOf(const Value* pointer) const {
  if (pointer->definedBy<Stage>()) return "Stage";
  const auto type = numbersAt(pointer);
  return type ? spell(*type) : pointer->type.lanes ? "void" : spell(e.pointees.of(pointer));
}

// Of the pointee. Negative for a tile, and zero if it has no name.
std::int64_t Lvalues::sizeAt(const Value* pointer) const {
  if (const auto type = numbersAt(pointer)) return type->lanes ? -type->size() : type->size();
  return spell(e.pointees.of(pointer)) == "void" ? 0 : e.pointees.of(pointer)->size;
}

bool Lvalues::isObject(const Value* pointer) const {
  if (pointer->definedBy<Stage>()) return pointer->type.isPointer();
  if (pointer->owner) return isEntry && !pointer->owner->parent && sizeAt(pointer) != 0;
  const Allocate* local = localAt(pointer);
  return local && isOnStack(local) && sizeAt(pointer) == (local->interleaved ? -local->size : local->size);
}

Lvalue Lvalues::find(const std::string& type, const Value* pointer, SourceType::Reach needed) {
  std::int64_t offset = 0;
  const auto inlinedOp = [&] { return e.inlining.isInlined(pointer->op) ? pointer->op : nullptr; };
  for (; const Op* op = inlinedOp(); pointer = op->operands[0]) {
    const Index* index = op->as<Index>();
    const bool isMember = index && index->isPlain() && !pointer->type.lanes && index->position()->integer() &&
                          e.pointees.arrayOf(index).size() > 1;
    if (!isMember && !onlyAddsOffset(op)) break;
    offset += isMember ? index->stride * *index->position()->integer() : op->is<Field>() ? op->as<Field>()->offset : 0;
  }
  const std::string own = pointeeOf(pointer);
  const SourceType* whole = e.pointees.of(pointer);
  const AddressOp* address = inlinedOp() && inlinedOp()->is<Index, Field>() ? inlinedOp()->as<AddressOp>() : nullptr;
  if (pointer->type.lanes && address) return moved(type, address);
  if (pointer->type.lanes)
    return {own == type ? e.value(pointer) : Term{"offset_by<" + type + ">(" + e.value(pointer).text + ", 0)"}};

  Lvalue here = address             ? moved(offset == 0 && !whole ? type : own, address)
                : isObject(pointer) ? named(e.variables.of(pointer).name, own)
                                    : through(e.value(pointer), own);
  if (whole) {
    const SourceType::Path path = whole->pathTo(offset);
    // A pointer that may lead to objects of several classes has the type of one of them.
    if (needed == SourceType::Copy && type != "void" && path.back().type->scalar == Scalar::Ptr &&
        spell(path.back().type) != type)
      needed = SourceType::Mutable;
    // A copy is of a scalar, which is the innermost object.
    const Step* wanted = needed == SourceType::Copy ? &path.back() : llvm::find_if(path, [&](const Step& step) {
      return step.offset == 0 && spell(step.type) == type;
    });
    const SourceType::Path part = wanted == path.end() || (type == "void" && needed != SourceType::Copy)
                                      ? outermostObject(path)
                                      : SourceType::Path(path.begin(), wanted + 1);
    if (part.size() > 1 || (needed == SourceType::Copy && type == "void"))
      std::tie(here, offset) = follow(here, part, needed);
    if (needed == SourceType::Copy && type == "void") return here;
  }
  const bool fits = offset == 0 && here.reach >= needed && (here.type == type || type == "void");
  return fits ? here : reinterpret(here, offset, type);
}

Lvalue Lvalues::moved(const std::string& type, const AddressOp* op) {
  const Value *base = op->base(), *index = op->is<Index>() ? op->as<Index>()->position() : nullptr;
  const std::int64_t step = index ? op->as<Index>()->stride : op->as<Field>()->offset;
  const std::int64_t size = sizeAt(op->result()) * (op->interleaved ? -1 : 1);
  const bool isLanes = op->result()->type.lanes;
  if (index && !isLanes && !op->nullable && size > 0 && step % size == 0 && type == pointeeOf(op->result())) {
    const Term first = find(type, base).pointer;
    Term position = e.position(index);
    if (step != size)
      position = {position.within(Term::Multiplicative) + " * " + std::to_string(step / size), Term::Multiplicative};
    return {{first.within(Term::Additive) + " + " + position.within(Term::Multiplicative), Term::Additive},
            {first.within(Term::Primary) + "[" + position.text + "]"},
            type};
  }
  const Splat* splat = index ? index->definedBy<Splat>() : nullptr;
  std::string offset = spellBytes(step * (index ? index->integer().value_or(1) : 1), op->interleaved);
  if (index && !index->integer())
    offset = e.term(splat ? splat->scalar() : index).within(Term::Multiplicative) + " * " +
             (index->type.lanes && !splat ? spell(index->type) + "(" + offset + ")" : offset);
  return through(
      {(op->nullable && !isLanes ? "displace<" : "offset_by<") + type + ">(" + e.of(base) + ", " + offset + ")"}, type);
}

// Unless its type is known, a scalar that is not real may be an enum or another kind of pointer.
std::optional<Term> Lvalues::inPlace(const ScalarAccess* access) {
  const Type type = access->type();
  const SourceType::Path path = e.pointees.pathOf(access->address());
  const SourceType* member = !path.empty() && path.back().offset == 0 ? path.back().type : nullptr;
  // The tape aligns a long double only as it does a double.
  if (type.lanes || access->nullable || access->untyped || type == Scalar::F80 ||
      (!type.isReal() && !(member && member->scalar == type.scalar)))
    return std::nullopt;
  const std::string exact = type.isPointer() ? spell(member) : spell(type);
  if (!access->is<Load>()) return exact == "void" ? std::nullopt : std::optional(find(exact, access->address()).object);
  const Lvalue source = find(exact, access->address(), SourceType::Copy);
  if (source.reach == SourceType::Hidden) return std::nullopt;
  // A pointer that is declared to point to a constant, or is reached through one, has to be converted.
  const auto isConstant = [](const Step& step) { return step.reach == SourceType::Constant; };
  if (!type.isPointer() || (exact == e.typeOf(access->result()) && llvm::none_of(path, isConstant)))
    return source.object;
  return Term{(numbersAt(access->result()) ? "as<" : "detail::as<") + pointeeOf(access->result()) + ">(" +
              source.object.text + ")"};
}

std::optional<Term> Lvalues::vectorSize(const Distance* distance) {
  const Load *end = distance->left()->definedBy<Load>(), *data = distance->right()->definedBy<Load>();
  if (!end || !data || !e.inlining.isInlined(end) || e.inlining.spanOf(end).stretch != e.inlining.spanOf(data).stretch)
    return std::nullopt;
  const auto [base, offset] = splitFields(end->address());
  if (splitFields(data->address()) != std::pair(base, offset - 8) || data->mask() ||
      sizeAt(data->result()) != distance->stride)
    return std::nullopt;
  const std::string text = e.term(end->result()).text;
  llvm::StringRef vector = text;
  return !end->mask() && vector.consume_back("end().base()") ? std::optional(Term{vector.str() + "size()"})
                                                             : std::nullopt;
}

} // namespace sgc
