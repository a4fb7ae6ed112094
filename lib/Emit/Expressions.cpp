#include "Emit/Expressions.h"

#include "IR/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace sgc {
namespace {

constexpr unsigned deepestInlining = 5;

bool onlyChangesSign(const Op* op) {
  return op && op->is(Kind::Cast) && !op->result()->type.lanes && op->result()->type.scalar == Scalar::I64 &&
         op->operands[0]->type.scalar == Scalar::U64;
}

llvm::StringRef operatorFor(const Op* op) {
  const bool isLogical = op->operands[0]->type == Scalar::Bool;
  switch (op->kind) {
  case Kind::Add: return "+";
  case Kind::Sub: return "-";
  case Kind::Mul: return "*";
  case Kind::Div: return "/";
  case Kind::Rem: return "%";
  case Kind::And: return isLogical ? "&&" : "&";
  case Kind::Or: return isLogical ? "||" : "|";
  case Kind::Xor: return "^";
  case Kind::Shl: return "<<";
  case Kind::Shr: return ">>";
  case Kind::Eq: return "==";
  case Kind::Ne: return "!=";
  case Kind::Lt: return "<";
  default: return "<=";
  }
}

} // namespace

bool addsWide(const Op* op) {
  return op->is(Kind::Accumulate) && op->accessType().lanes && !op->address()->type.lanes &&
         !op->has(Flag::Interleaved);
}

Expressions::Expressions(const Function& function, Names& names) : names(names) {
  forEachUse(function.body, [&](Value*& use, Block*) { ++uses[use]; });
  walk(function.body, [&](const Op* op) {
    if (op->is(Kind::Splat)) mayGoUnused.insert(op->result());
    const bool isIdentity = op->is(Kind::Adopt) || (op->is(Kind::Elements) && !op->has(Flag::Retained));
    for (const Value* unwritten : llvm::drop_begin(
             op->operands, isIdentity ? 1
                           : op->is(Kind::RequireData) || op->is(Kind::RequireLasting) || op->is(Kind::Checkpoint)
                               ? 0
                               : op->operands.size()))
      mayGoUnused.insert(unwritten);
  });
  chooseInlined(function.body);
  walk(function.body, [&](const Op* op) {
    const bool isAccess = op->is(Kind::Load) || op->is(Kind::Store) || op->is(Kind::Accumulate);
    if (isAccess && (op->accessType().isReal() || op->accessType().isInteger()))
      inferPointee(op->address(), addsWide(op) ? op->accessType().scalar : op->accessType());
    if (op->is(Kind::Contract))
      for (const auto [k, position] : llvm::enumerate(std::array{ContractTarget, ContractLeft, ContractRight}))
        inferPointee(op->operands[position], {realOfSize(op->imm), !op->numbers.empty() && op->numbers[k] != 0});
  });
}

// So that an array of doubles reads as one.
void Expressions::inferPointee(Value* pointer, Type type) {
  if (pointer->type.lanes || pointer->isConstant() || (pointer->owner && !pointer->owner->parent)) return;
  const Op* op = pointer->op;
  if (op && (op->is(Kind::Call) || op->is(Kind::Pop) || op->isLoop())) return;
  if (pointer->owner || !pointees.try_emplace(pointer, type).second) return;
  if (op->is(Kind::Index) && op->imm == type.size()) inferPointee(op->operands[0], type);
}

// An unnamed value with one use goes into that use, unless it is a load and something may write in between.
void Expressions::chooseInlined(const Block* block) {
  struct Use {
    std::size_t statement;
    unsigned depth;
  };
  llvm::DenseMap<const Value*, Use> users;
  const bool assignsInTurn = block->parent && block->parent->isLoop() && block->yields.size() > 1;
  for (const Value* yield : assignsInTurn ? Values() : block->yields) users[yield] = {block->ops.size(), 0};
  std::size_t nextEffect = block->ops.size();
  for (std::size_t position = block->ops.size(); position-- > 0;) {
    const Op* op = block->ops[position];
    Use use{position, 0};
    const auto user = op->results.size() == 1 ? users.find(op->result()) : users.end();
    if (user != users.end() && uses[op->result()] == 1 && op->result()->name.empty() &&
        user->second.depth < deepestInlining) {
      const bool isPure = op->info().effect == Effect::None && !op->is(Kind::Elements) && !op->is(Kind::Private) &&
                          !op->is(Kind::SparseCopy) && !op->is(Kind::Splat);
      if (isPure || (op->is(Kind::Load) && user->second.statement <= nextEffect)) {
        inlined.insert(op);
        use = {user->second.statement, user->second.depth + 1};
      }
    }
    if (op->effect() > Effect::Read) nextEffect = position;
    // These write an operand twice, or within a loop or a lambda.
    const bool repeatsOperands = op->repeats() || op->effect() == Effect::Allocate || op->is(Kind::Opaque);
    if (onlyChangesSign(op) && op->result()->name.empty() && !inlined.contains(op)) inlined.insert(op);
    else if (!repeatsOperands)
      for (const Value* operand : op->operands) users[operand] = use;
    for (const Block* nested : op->blocks) chooseInlined(nested);
  }
}

std::string Expressions::spell(Type type) {
  static constexpr llvm::StringRef scalars[] = {"bool",         "std::int8_t",  "std::int16_t",  "int",
                                                "std::int64_t", "std::uint8_t", "std::uint16_t", "unsigned",
                                                "std::size_t",  "float",        "double",        "std::byte*"};
  const std::string scalar = scalars[static_cast<int>(type.scalar)].str();
  return type.lanes ? "Lanes<" + scalar + ", N>" : scalar;
}

std::optional<Type> Expressions::pointeeOf(const Value* pointer) const {
  const auto found = pointees.find(pointer);
  return found == pointees.end() ? std::nullopt : std::optional(found->second);
}

std::string Expressions::typeOf(const Value* value) const {
  const auto pointee = pointeeOf(value);
  return pointee ? spell(*pointee) + "*" : spell(value->type);
}

std::string Expressions::bytes(const Op* op, std::int64_t size) {
  return std::to_string(size) + (op->has(Flag::Interleaved) ? " * N" : "");
}

std::string Expressions::list(llvm::ArrayRef<Value*> values) {
  return llvm::join(
      llvm::map_range(
          values, [&](const Value* value) { return value->type == Scalar::Ptr ? pointerTo({}, value) : of(value); }),
      ", ");
}

std::string Expressions::convertedTo(const Value* target, const Value* value) {
  return value->type == Scalar::Ptr ? pointerTo(pointeeOf(target), value) : of(value);
}

Expressions::Term Expressions::constant(const Value* value) {
  const Type type = value->type.scalar;
  std::string text;
  if (const auto real = value->real()) {
    text = shortestDigits(std::abs(*real));
    if (!std::isfinite(*real))
      text = "std::numeric_limits<" + spell(type) + (std::isnan(*real) ? ">::quiet_NaN()" : ">::infinity()");
    else
      text += std::string(text.find_first_of(".e") == std::string::npos ? ".0" : "") + (type == Scalar::F32 ? "f" : "");
    if (std::signbit(*real)) text = "-" + text;
  } else if (const std::int64_t number = value->op->imm; type.isBool()) {
    text = number != 0 ? "true" : "false";
  } else if (type.isPointer()) {
    text = "as<std::byte>(nullptr)";
  } else if (type.isSigned() && number == llvm::minIntN(8 * type.size())) {
    text = "std::numeric_limits<" + spell(type) + ">::min()";
  } else {
    text = type.isSigned() ? std::to_string(number) : std::to_string(static_cast<std::uint64_t>(number)) + "u";
    text = type.size() < 4 ? spell(type) + "{" + text + "}" : text + (type.size() == 8 ? "l" : "");
  }
  if (value->type.lanes) return {spell(value->type) + "(" + text + ")"};
  return {text, text.front() == '-' ? Unary : Primary};
}

Expressions::Term Expressions::term(const Value* value) {
  if (value->isConstant()) return constant(value);
  return value->op && isInlined(value->op) ? compute(value->op) : Term{names.of(value)};
}

Expressions::Term Expressions::pointerTerm(std::optional<Type> pointee, const Value* pointer) {
  if (pointeeOf(pointer) == pointee) return term(pointer);
  return {"as<" + (pointee ? spell(*pointee) : "std::byte") + ">(" + of(pointer) + ")"};
}

Expressions::Term Expressions::binary(const Op* op) {
  const Type type = op->operands[0]->type;
  const Precedence level = op->kind <= Kind::Sub ? Sum : op->kind <= Kind::Rem ? Product : Other;
  const auto operand = [&](int k) {
    const Value* value = op->operands[k];
    if (type.isPointer())
      return type.lanes ? "convert<std::int64_t>(" + of(value) + ")" : pointerTerm({}, value).within(Sum);
    const bool needsGrouping = level == Other && op->kind < Kind::Eq;
    return term(value).within(needsGrouping ? Unary : level == Other ? Sum : static_cast<Precedence>(level - k));
  };
  Term result{operand(0) + " " + operatorFor(op).str() + " " + operand(1), level};
  const bool isPromoted =
      op->result()->type.size() < 4 && !type.lanes && (op->result()->type.isInteger() || op->is(Kind::Xor));
  return isPromoted ? Term{"static_cast<" + spell(type) + ">(" + result.text + ")"} : result;
}

Expressions::Term Expressions::position(const Value* index) {
  if (index->integer()) return {std::to_string(*index->integer()), Unary};
  return onlyChangesSign(index->op) && isInlined(index->op) ? term(index->op->operands[0]) : term(index);
}

Expressions::Term Expressions::address(const Op* op) {
  const Value *base = op->operands[0], *index = op->is(Kind::Index) ? op->operands[1] : nullptr;
  const auto pointee = pointeeOf(op->result());
  if (op->result()->type.lanes) {
    const Op* splat = index ? index->definedBy(Kind::Splat) : nullptr;
    std::string offset = bytes(op, op->imm);
    if (index && index->integer()) offset = bytes(op, op->imm * *index->integer());
    else if (splat) offset = term(splat->operands[0]).within(Product) + " * " + offset;
    else if (index) offset = term(index).within(Product) + " * " + spell(index->type) + "(" + offset + ")";
    return {"offset_by<std::byte>(" + of(base) + ", " + offset + ")"};
  }
  if (index && pointee && pointee->size() == op->imm && !op->has(Flag::Nullable))
    return {pointerTerm(pointee, base).within(Sum) + " + " + position(index).within(Product), Sum};
  const std::string offset = (index ? term(index).within(Product) + " * " : "") + bytes(op, op->imm);
  const Term moved = op->has(Flag::Nullable) ? Term{"displace(" + of(base) + ", " + offset + ")"}
                                             : Term{pointerTerm({}, base).within(Sum) + " + " + offset, Sum};
  return pointee ? Term{"as<" + spell(*pointee) + ">(" + moved.text + ")"} : moved;
}

// Reals are read and written in place. Other scalars are copied as bytes, since they may be enums or other pointers.
std::string Expressions::place(const Op* access) {
  const Value* pointer = access->address();
  const Op* index = pointer->definedBy(Kind::Index);
  if (index && isInlined(index) && index->imm == access->accessType().size() && !index->has(Flag::Nullable))
    return pointerTerm(access->accessType(), index->operands[0]).within(Primary) + "[" +
           position(index->operands[1]).text + "]";
  return "*" + pointerTerm(access->accessType(), pointer).within(Unary);
}

std::string Expressions::lanePointers(const Op* access) {
  const std::string type = spell(access->accessType().scalar), pointers = of(access->address());
  return access->has(Flag::Interleaved) ? "own_lanes<" + type + ">(" + pointers + ")"
                                        : "offset_by<" + type + ">(" + pointers + ", 0)";
}

Expressions::Term Expressions::read(const Op* op) {
  const Value *pointer = op->address(), *mask = op->mask();
  if (pointer->type.lanes) return {"gather(" + lanePointers(op) + (mask ? ", " + of(mask) : "") + ")"};
  const std::string type = typeOf(op->result());
  Term loaded{(op->has(Flag::Nullable) ? "load_if<" : "load<") + type + ">(" + of(pointer) + ")"};
  if (op->accessType().isReal() && !op->accessType().lanes && !op->has(Flag::Nullable)) loaded = {place(op), Unary};
  if (!mask) return loaded;
  return {term(mask).within(Sum) + " ? " + loaded.text + " : " +
              (op->accessType() == Scalar::Ptr ? "nullptr" : type + "{}"),
          Other};
}

std::string Expressions::write(const Op* op) {
  const Value *pointer = op->address(), *value = op->operands[1];
  const bool adds = op->is(Kind::Accumulate);
  if (pointer->type.lanes)
    return (adds ? "scatter_add(" : "scatter(") + lanePointers(op) + ", " + of(value) +
           (op->mask() ? ", " + of(op->mask()) : "") + ")";
  if (addsWide(op)) return "wide.add(" + of(pointer) + ", " + of(value) + ")";
  if (op->has(Flag::Nullable)) return (adds ? "add_to(" : "store_if(") + of(pointer) + ", " + of(value) + ")";
  if (!value->type.isReal() || value->type.lanes)
    return (adds ? "add_to(" : "store(") + of(pointer) + ", " + of(value) + ")";
  return place(op) + (adds ? " += " : " = ") + of(value);
}

std::string Expressions::opaque(const Op* op) {
  std::string text;
  for (llvm::StringRef rest = op->text; !rest.empty();) {
    const char next = rest.front();
    rest = rest.drop_front();
    if (unsigned position = 0; next == '$' && !rest.consumeInteger(10, position)) text += of(op->operands[position]);
    else text += next;
  }
  return text;
}

Expressions::Term Expressions::compute(const Op* op) {
  if (op->is(Kind::Opaque) && op->results.empty()) return {opaque(op)};
  const Value* result = op->result();
  const Type type = result->type;
  const auto call = [&](const llvm::Twine& callee) { return Term{(callee + "(" + list(op->operands) + ")").str()}; };
  const auto typed = [&](const std::string& text) {
    return Term{
        (type.isPointer() ? "as<" + llvm::StringRef(typeOf(result)).drop_back().str() : "static_cast<" + spell(type)) +
        ">(" + text + ")"};
  };
  switch (op->kind) {
  case Kind::Neg:
    if (type.size() < 4 && !type.lanes) return typed("-" + term(op->operands[0]).within(Primary));
    return {"-" + term(op->operands[0]).within(Primary), Unary};
  case Kind::Not:
    if (type.isInteger() && type.size() < 4 && !type.lanes) return typed("~" + term(op->operands[0]).within(Primary));
    return {(type.isBool() ? "!" : "~") + term(op->operands[0]).within(Primary), type.isBool() ? Other : Unary};
  case Kind::Select:
    if (op->operands[0]->type.lanes) return call("select");
    return {term(op->operands[0]).within(Sum) + " ? (" + convertedTo(result, op->operands[1]) + ") : (" +
                convertedTo(result, op->operands[2]) + ")",
            Other};
  case Kind::Cast:
    if (type == Scalar::Bool) return {term(op->operands[0]).within(Sum) + " != 0", Other};
    return call((type.lanes ? "convert<" : "static_cast<") + spell(type.scalar) + ">");
  case Kind::Math:
    if (type.lanes || llvm::is_contained({"digamma", "trigamma", "tanh_slope", "scalb"}, op->text))
      return call(op->text);
    return call("std::" + op->text);
  case Kind::MulOrZero:
    if (op->imm != 0) return call(op->has(Flag::Independent) ? "masked_mul_or_trace" : "mul_or_trace");
    return call(op->has(Flag::Independent) ? "masked_product" : "mul_or_zero");
  case Kind::Limit: return call((op->has(Flag::Independent) ? "masked_limit<" : "limit<") + op->text + ">");
  case Kind::FusedSeed: return {"fused_seed(worker, " + of(op->operands[0]) + ")"};
  case Kind::SeedOf: return call("seed_of");
  case Kind::Index:
  case Kind::Field: return address(op);
  case Kind::Distance: {
    const auto number = [&](int k) {
      return type.lanes ? "convert<std::int64_t>(" + of(op->operands[k]) + ")"
                        : pointerTerm({}, op->operands[k]).within(Unary);
    };
    return {"(" + number(0) + " - " + number(1) + ") / " + (type.lanes ? spell(type) : "") + "(" + bytes(op, op->imm) +
                ")",
            Product};
  }
  case Kind::Global: return typed(op->text.str());
  case Kind::FunctionRef: return typed("address(" + op->text.str() + ")");
  case Kind::Load: return read(op);
  case Kind::Opaque: return typed(opaque(op));
  case Kind::Private:
  case Kind::SparseCopy: {
    const std::string finder = op->is(Kind::SparseCopy) ? "sparse_copy"
                               : op->has(Flag::Sparse)  ? "dense_copy"
                                                        : "own_copy";
    return typed(finder + "<" + spell(realOfSize(op->imm)) + ">(" + of(op->operands[0]) + ")");
  }
  case Kind::Locate: return type.lanes ? call("locate") : typed(call("locate").text);
  case Kind::LaneNumbers: return call("lane_numbers");
  case Kind::Extract: return type.isPointer() ? typed(call("extract").text) : call("extract");
  case Kind::Insert: return call("insert");
  case Kind::Elements:
    if (op->has(Flag::Retained) && !op->text.empty())
      return typed("retain_objects<" + op->text.str() + ">(tape, " + list(op->operands) + ")");
    if (op->has(Flag::Retained))
      return typed("retain(tape, " + list(op->operands) + ", " + std::to_string(op->imm) + ")");
    [[fallthrough]];
  case Kind::Adopt:
  case Kind::Adjacent:
  case Kind::DataOnly:
  case Kind::Varying:
  case Kind::Growth:
  case Kind::StopGradient:
  case Kind::Seed: return type.isPointer() ? pointerTerm(pointeeOf(result), op->operands[0]) : term(op->operands[0]);
  case Kind::Splat: return call(spell(type));
  case Kind::Any: return call("any");
  case Kind::LaneMax: return call("lane_max");
  case Kind::LaneSum: return type == Scalar::F64 ? call("lane_sum") : typed(call("lane_sum").text);
  default: return binary(op);
  }
}

} // namespace sgc
