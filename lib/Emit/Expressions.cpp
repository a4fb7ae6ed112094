#include "Emit/Expressions.h"

#include "IR/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace sgc {
namespace {

constexpr unsigned deepestInlining = 5;

bool onlyChangesSign(const Op* op) {
  return op && op->is<Cast>() && !op->result()->type.lanes && op->result()->type.scalar == Scalar::I64 &&
         op->operands[0]->type.scalar == Scalar::U64;
}

struct Operator {
  llvm::StringRef spelling, logical = {};
};

Operator operatorFor(const BinaryOp* op) {
  static const llvm::DenseMap<const OpInfo*, Operator> all{
      {&Add::definition, {"+"}},      {&Sub::definition, {"-"}}, {&Mul::definition, {"*"}},
      {&Div::definition, {"/"}},      {&Rem::definition, {"%"}}, {&And::definition, {"&", "&&"}},
      {&Or::definition, {"|", "||"}}, {&Xor::definition, {"^"}}, {&Shl::definition, {"<<"}},
      {&Shr::definition, {">>"}},     {&Eq::definition, {"=="}}, {&Ne::definition, {"!="}},
      {&Lt::definition, {"<"}},       {&Le::definition, {"<="}}};
  return all.at(&op->info());
}

// Whether it gives its first operand, and does nothing else.
bool isIdentity(const Op* op) {
  if (const Elements* elements = op->as<Elements>()) return !elements->retained;
  return op->is<Adopt, Adjacent, DataOnly, Varying, Growth, StopGradient, Seed>();
}

// A branch would keep the C++ compiler from vectorising the loop.
bool mustNotBranch(const Op* op) {
  const For* loop = op->parent->parent ? op->parent->parent->as<For>() : nullptr;
  return loop && loop->independent;
}

} // namespace

bool addsWide(const Op* op) {
  const Accumulate* addition = op->as<Accumulate>();
  return addition && addition->type().lanes && !addition->address()->type.lanes && !addition->interleaved;
}

Expressions::Expressions(const Function& function, Names& names) : names(names) {
  forEachUse(function.body, [&](Value*& use, Block*) { ++uses[use]; });
  walk(function.body, [&](const Op* op) {
    if (op->is<Splat>()) mayGoUnused.insert(op->result());
    if (isIdentity(op) || op->is<Marker>())
      for (const Value* unwritten : llvm::drop_begin(op->operands, isIdentity(op) ? 1 : 0))
        mayGoUnused.insert(unwritten);
  });
  chooseInlined(function.body);
  walk(function.body, [&](const Op* op) {
    if (const ScalarAccess* access = op->as<ScalarAccess>();
        access && (access->type().isReal() || access->type().isInteger()))
      inferPointee(access->address(), addsWide(op) ? access->type().scalar : access->type());
    if (const Contract* product = op->as<Contract>())
      for (const Contract::Role role : Contract::roles)
        inferPointee(product->matrix(role).pointer, {realOfSize(product->size), product->isInterleaved(role)});
  });
}

// So that an array of doubles reads as one.
void Expressions::inferPointee(Value* pointer, Type type) {
  if (pointer->type.lanes || pointer->isConstant() || (pointer->owner && !pointer->owner->parent)) return;
  const Op* op = pointer->op;
  if (op && op->is<Call, Pop, Loop>()) return;
  if (pointer->owner || !pointees.try_emplace(pointer, type).second) return;
  if (const Index* index = op->as<Index>(); index && index->stride == type.size()) inferPointee(index->base(), type);
}

// An unnamed value with one use goes into that use, unless it is a load and something may write in between.
void Expressions::chooseInlined(const Block* block) {
  struct Use {
    std::size_t statement;
    unsigned depth;
  };
  llvm::DenseMap<const Value*, Use> users;
  const bool assignsInTurn = block->parent && block->parent->is<Loop>() && block->yields.size() > 1;
  for (const Value* yield : assignsInTurn ? Values() : block->yields) users[yield] = {block->ops.size(), 0};
  std::size_t nextEffect = block->ops.size();
  for (std::size_t position = block->ops.size(); position-- > 0;) {
    const Op* op = block->ops[position];
    Use use{position, 0};
    const auto user = op->results.size() == 1 ? users.find(op->result()) : users.end();
    if (user != users.end() && uses[op->result()] == 1 && op->result()->name.empty() &&
        user->second.depth < deepestInlining) {
      const bool isPure = op->isPure() && !op->is<Elements, ThreadCopy>() && !op->is<SparseCopy, Splat>();
      if (isPure || (op->is<Load>() && user->second.statement <= nextEffect)) {
        inlined.insert(op);
        use = {user->second.statement, user->second.depth + 1};
      }
    }
    if (op->effect() > Effect::Read) nextEffect = position;
    // These write an operand twice, or within a loop or a lambda.
    const bool repeatsOperands = repeats(op) || op->is<Allocation, ForeignCall, SumArray>();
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

std::string Expressions::bytes(std::int64_t size, bool interleaved) {
  return std::to_string(size) + (interleaved ? " * N" : "");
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
  } else if (const std::int64_t number = value->bits; type.isBool()) {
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

Expressions::Term Expressions::binary(const BinaryOp* op) {
  const Type type = op->left()->type;
  const Operator symbol = operatorFor(op);
  const Precedence level = op->is<Add, Sub>() ? Sum : op->is<Mul, Div, Rem>() ? Product : Other;
  const auto operand = [&](int k) {
    const Value* value = op->operands[k];
    if (type.isPointer())
      return type.lanes ? "convert<std::int64_t>(" + of(value) + ")" : pointerTerm({}, value).within(Sum);
    const bool needsGrouping = level == Other && !op->is<Comparison>();
    return term(value).within(needsGrouping ? Unary : level == Other ? Sum : static_cast<Precedence>(level - k));
  };
  Term result{operand(0) + " " +
                  (type == Scalar::Bool && !symbol.logical.empty() ? symbol.logical : symbol.spelling).str() + " " +
                  operand(1),
              level};
  const bool isPromoted =
      op->result()->type.size() < 4 && !type.lanes && (op->result()->type.isInteger() || op->is<Xor>());
  return isPromoted ? Term{"static_cast<" + spell(type) + ">(" + result.text + ")"} : result;
}

Expressions::Term Expressions::position(const Value* index) {
  if (index->integer()) return {std::to_string(*index->integer()), Unary};
  return onlyChangesSign(index->op) && isInlined(index->op) ? term(index->op->operands[0]) : term(index);
}

Expressions::Term Expressions::address(const AddressOp* op) {
  const Value *base = op->base(), *index = op->is<Index>() ? op->as<Index>()->position() : nullptr;
  const std::int64_t step = index ? op->as<Index>()->stride : op->as<Field>()->offset;
  const auto pointee = pointeeOf(op->result());
  if (op->result()->type.lanes) {
    const Op* splat = index ? index->definedBy<Splat>() : nullptr;
    std::string offset = bytes(step, op->interleaved);
    if (index && index->integer()) offset = bytes(step * *index->integer(), op->interleaved);
    else if (splat) offset = term(splat->operands[0]).within(Product) + " * " + offset;
    else if (index) offset = term(index).within(Product) + " * " + spell(index->type) + "(" + offset + ")";
    return {"offset_by<std::byte>(" + of(base) + ", " + offset + ")"};
  }
  if (index && pointee && pointee->size() == step && !op->nullable)
    return {pointerTerm(pointee, base).within(Sum) + " + " + position(index).within(Product), Sum};
  const std::string offset = (index ? term(index).within(Product) + " * " : "") + bytes(step, op->interleaved);
  const Term moved = op->nullable ? Term{"displace(" + of(base) + ", " + offset + ")"}
                                  : Term{pointerTerm({}, base).within(Sum) + " + " + offset, Sum};
  return pointee ? Term{"as<" + spell(*pointee) + ">(" + moved.text + ")"} : moved;
}

// Reals are read and written in place. Other scalars are copied as bytes, since they may be enums or other pointers.
std::string Expressions::place(const ScalarAccess* access) {
  const Value* pointer = access->address();
  const Index* index = pointer->definedBy<Index>();
  if (index && isInlined(index) && index->stride == access->type().size() && !index->nullable)
    return pointerTerm(access->type(), index->base()).within(Primary) + "[" + position(index->position()).text + "]";
  return "*" + pointerTerm(access->type(), pointer).within(Unary);
}

std::string Expressions::lanePointers(const ScalarAccess* access) {
  const std::string type = spell(access->type().scalar), pointers = of(access->address());
  return access->interleaved ? "own_lanes<" + type + ">(" + pointers + ")"
                             : "offset_by<" + type + ">(" + pointers + ", 0)";
}

Expressions::Term Expressions::read(const Load* op) {
  const Value *pointer = op->address(), *mask = op->mask();
  if (pointer->type.lanes) return {"gather(" + lanePointers(op) + (mask ? ", " + of(mask) : "") + ")"};
  const std::string type = typeOf(op->result());
  Term loaded{(op->nullable ? "load_if<" : "load<") + type + ">(" + of(pointer) + ")"};
  if (op->type().isReal() && !op->type().lanes && !op->nullable) loaded = {place(op), Unary};
  if (!mask) return loaded;
  return {term(mask).within(Sum) + " ? " + loaded.text + " : " + (op->type() == Scalar::Ptr ? "nullptr" : type + "{}"),
          Other};
}

std::string Expressions::write(const ScalarWrite* op) {
  const Value *pointer = op->address(), *value = op->value();
  const bool adds = op->is<Accumulate>();
  if (pointer->type.lanes)
    return (adds ? "scatter_add(" : "scatter(") + lanePointers(op) + ", " + of(value) +
           (op->mask() ? ", " + of(op->mask()) : "") + ")";
  if (addsWide(op)) return "wide.add(" + of(pointer) + ", " + of(value) + ")";
  if (op->nullable) return (adds ? "add_to(" : "store_if(") + of(pointer) + ", " + of(value) + ")";
  if (!value->type.isReal() || value->type.lanes)
    return (adds ? "add_to(" : "store(") + of(pointer) + ", " + of(value) + ")";
  return place(op) + (adds ? " += " : " = ") + of(value);
}

std::string Expressions::nativeCall(const NativeCall* op) {
  std::string text;
  for (llvm::StringRef rest = op->code; !rest.empty();) {
    const char next = rest.front();
    rest = rest.drop_front();
    if (unsigned position = 0; next == '$' && !rest.consumeInteger(10, position)) text += of(op->operands[position]);
    else text += next;
  }
  return text;
}

std::string Expressions::runtimeCall(const RuntimeCall* op) {
  llvm::SmallVector<std::string> arguments(op->context() == RuntimeContext::Tape ? 1 : 0, "tape");
  llvm::StringRef type = op->type;
  for (const Value* operand : op->operands)
    arguments.push_back(!operand->type.isPointer() ? of(operand)
                        : type.empty()             ? pointerTo({}, operand)
                                                   : "as<" + std::exchange(type, "").str() + ">(" + of(operand) + ")");
  return (op->context() == RuntimeContext::OfTape ? "tape." : "") + nameOf(op->function).str() +
         (op->function == RuntimeFunction::restored ? "<" + spell(op->result()->type) + ">(" : "(") +
         llvm::join(arguments, ", ") + ")";
}

Expressions::Term Expressions::converted(const Value* to, const std::string& text) const {
  return {(to->type.isPointer() ? "as<" + llvm::StringRef(typeOf(to)).drop_back().str()
                                : "static_cast<" + spell(to->type)) +
          ">(" + text + ")"};
}

std::optional<Expressions::Term> Expressions::arithmetic(const Op* op) {
  const Value* result = op->result();
  const Type type = result->type;
  if (op->is<Neg, Not>()) {
    const std::string text = (op->is<Neg>() ? "-" : type.isBool() ? "!" : "~") + term(op->operands[0]).within(Primary);
    if (type.isInteger() && type.size() < 4 && !type.lanes) return converted(result, text);
    return Term{text, type.isBool() ? Other : Unary};
  }
  if (const Select* choice = op->as<Select>(); choice && !choice->condition()->type.lanes)
    return Term{term(choice->condition()).within(Sum) + " ? (" + convertedTo(result, choice->ifTrue()) + ") : (" +
                    convertedTo(result, choice->ifFalse()) + ")",
                Other};
  if (const Cast* cast = op->as<Cast>()) {
    if (type == Scalar::Bool) return Term{term(cast->input()).within(Sum) + " != 0", Other};
    return call((type.lanes ? "convert<" : "static_cast<") + spell(type.scalar) + ">", op);
  }
  if (const Math* math = op->as<Math>()) {
    using enum MathFunction;
    return call((type.lanes || math->isAnyOf({digamma, trigamma, tanh_slope, scalb}) ? "" : "std::") +
                    nameOf(math->function),
                op);
  }
  if (const MulOrZero* product = op->as<MulOrZero>()) {
    if (product->keepsTrace) return call(mustNotBranch(op) ? "masked_mul_or_trace" : "mul_or_trace", op);
    return call(mustNotBranch(op) ? "masked_product" : "mul_or_zero", op);
  }
  if (const Limit* limit = op->as<Limit>())
    return call((mustNotBranch(op) ? "masked_limit<" : "limit<") + nameOf(limit->rule) + ">", op);
  if (const BinaryOp* operation = op->as<BinaryOp>()) return binary(operation);
  if (const Distance* distance = op->as<Distance>()) {
    const auto number = [&](const Value* x) {
      return type.lanes ? "convert<std::int64_t>(" + of(x) + ")" : pointerTerm({}, x).within(Unary);
    };
    return Term{"(" + number(distance->left()) + " - " + number(distance->right()) + ") / " +
                    (type.lanes ? spell(type) : "") + "(" + bytes(distance->stride, distance->interleaved) + ")",
                Product};
  }
  return std::nullopt;
}

std::optional<Expressions::Term> Expressions::pointer(const Op* op) {
  const Value* result = op->result();
  const auto ofReals = [&](llvm::StringRef finder, std::int64_t size) {
    return converted(result, finder.str() + "<" + spell(realOfSize(size)) + ">(" + of(op->operands[0]) + ")");
  };
  if (op->is<Index, Field>()) return address(op->as<AddressOp>());
  if (const Global* global = op->as<Global>()) return converted(result, global->expression.str());
  if (const FunctionRef* function = op->as<FunctionRef>())
    return converted(result, "address(" + function->expression.str() + ")");
  if (const ThreadCopy* copy = op->as<ThreadCopy>())
    return ofReals(copy->maybeSparse ? "dense_copy" : "own_copy", copy->size);
  if (const SparseCopy* copy = op->as<SparseCopy>()) return ofReals("sparse_copy", copy->size);
  const Elements* elements = op->as<Elements>();
  if (!elements) return std::nullopt;
  return converted(result, elements->type.empty()
                               ? "retain(tape, " + list(op->operands) + ", " + std::to_string(elements->size) + ")"
                               : "retain_objects<" + elements->type.str() + ">(tape, " + list(op->operands) + ")");
}

Expressions::Term Expressions::compute(const Op* op) {
  if (op->is<ForeignCall>()) {
    const std::string text =
        op->is<NativeCall>() ? nativeCall(op->as<NativeCall>()) : runtimeCall(op->as<RuntimeCall>());
    return op->results.empty() ? Term{text} : converted(op->result(), text);
  }
  if (op->results.empty()) return call(op->info().name, op);
  const Value* result = op->result();
  if (isIdentity(op))
    return result->type.isPointer() ? pointerTerm(pointeeOf(result), op->operands[0]) : term(op->operands[0]);
  if (const Load* load = op->as<Load>()) return read(load);
  if (const auto known = arithmetic(op)) return *known;
  if (const auto known = pointer(op)) return *known;
  if (op->is<FusedSeed>()) return {"fused_seed(worker, " + list(op->operands) + ")"};
  if (op->is<Splat>()) return call(spell(result->type), op);
  if (op->is<SumArray>()) return call("sum_of_terms<" + spell(result->type) + ">", op);
  // Any other op is the runtime's function of the same name.
  const Term called = call(op->info().name, op);
  const bool needsType = result->type == Scalar::Ptr || (op->is<LaneSum>() && result->type != Scalar::F64);
  return needsType ? converted(result, called.text) : called;
}

} // namespace sgc
