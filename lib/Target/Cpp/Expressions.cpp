#include "Target/Cpp/Expressions.h"

#include "Support/CppText.h"
#include "Target/Cpp/StageText.h"

#include "IR/Text.h"
#include "Target/Cpp/OutlineLongBlocks.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace sgc {
namespace {

using enum Term::Precedence;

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

// A branch would keep the C++ compiler from vectorising the loop.
bool mustNotBranch(const Op* op) {
  const For* loop = op->parent->parent ? op->parent->parent->as<For>() : nullptr;
  return loop && loop->independent;
}

Term constant(const Value* value) {
  const Type type = value->type.scalar;
  std::string text;
  if (const auto real = value->real()) {
    text = shortestDigits(std::abs(*real));
    if (!std::isfinite(*real))
      text = "std::numeric_limits<" + spell(type) + (std::isnan(*real) ? ">::quiet_NaN()" : ">::infinity()");
    else
      text += std::string(text.find_first_of(".e") == std::string::npos ? ".0" : "") + (type == Scalar::F32 ? "f" : "");
    if (type == Scalar::F80 && std::isfinite(*real)) text = "static_cast<long double>(" + text + ")";
    if (std::signbit(*real)) text = "-" + text;
  } else if (const std::int64_t number = value->bits; type.isBool()) {
    text = number != 0 ? "true" : "false";
  } else if (type.isPointer()) {
    text = "as<void>(nullptr)";
  } else if (type.isSigned() && number == llvm::minIntN(8 * type.size())) {
    text = "std::numeric_limits<" + spell(type) + ">::min()";
  } else {
    text = type.isSigned() ? std::to_string(number) : std::to_string(static_cast<std::uint64_t>(number)) + "u";
    text = type.size() < 4 ? spell(type) + "{" + text + "}" : text + (type.size() == 8 ? "l" : "");
  }
  if (value->type.lanes) return {spell(value->type) + "(" + text + ")"};
  return {text, text.front() == '-' ? Unary : Primary};
}

} // namespace

Expressions::Expressions(const Function& function, const Pointees& pointees, Variables& variables)
    : pointees(pointees), variables(variables), inlining(function), lvalues(function, *this) {
  variables.assign(function, inlining, [&](const Value* value) { return typeOf(value); });
}

std::string Expressions::typeOf(const Value* value) const {
  if (!value->type.isPointer()) return spell(value->type);
  return value->type.lanes ? "Lanes<" + lvalues.pointeeOf(value) + "*, N>" : lvalues.pointeeOf(value) + "*";
}

Term Expressions::value(const Value* value) {
  if (value->isConstant()) return constant(value);
  return inlining.isInlined(value->op) ? compute(value->op) : Term{variables.of(value).name};
}

Term Expressions::term(const Value* any) {
  return any->type.isPointer() ? lvalues.find(lvalues.pointeeOf(any), any).pointer : value(any);
}

std::string Expressions::list(llvm::ArrayRef<Value*> values) {
  return llvm::join(llvm::map_range(values, [&](const Value* each) { return of(each); }), ", ");
}

Term Expressions::convertedTo(const Value* target, const Value* value) {
  if (value->type == Scalar::Ptr && value->isConstant()) return {"nullptr"};
  return value->type.isPointer() ? lvalues.find(lvalues.pointeeOf(target), value).pointer : term(value);
}

Term Expressions::converted(const Value* to, const std::string& text) const {
  if (!to->type.isPointer()) return {"static_cast<" + spell(to->type) + ">(" + text + ")"};
  return {(to->type.lanes ? "offset_by<" : "as<") + lvalues.pointeeOf(to) + ">(" + text +
          (to->type.lanes ? ", 0)" : ")")};
}

// For where two pointers must have the same type.
Term Expressions::exactly(const std::string& pointee, const Value* value) {
  if (!value->type.isPointer()) return term(value);
  const Lvalue found = lvalues.find(pointee, value);
  const bool isExact =
      pointee != "void" || value->type.lanes || (!inlining.isInlined(value->op) && typeOf(value) == "void*");
  return isExact ? found.pointer : Term{"static_cast<void*>(" + found.pointer.text + ")"};
}

std::string Expressions::of(const Value* value) {
  return (pointees.of(value) && !lvalues.numbersAt(value) ? exactly("void", value) : term(value)).text;
}

std::string Expressions::typedList(llvm::ArrayRef<Value*> values) {
  return llvm::join(llvm::map_range(values, [&](const Value* each) { return term(each).text; }), ", ");
}

Term Expressions::binary(const BinaryOp* op) {
  const Type type = op->left()->type;
  const Operator symbol = operatorFor(op);
  const bool isLogical = type == Scalar::Bool && !symbol.logical.empty();
  const Term::Precedence level = op->is<Add, Sub>()        ? Additive
                                 : op->is<Mul, Div, Rem>() ? Multiplicative
                                 : op->is<Comparison>()    ? Relational
                                                           : Loosest;
  const auto operand = [&](int k) {
    const Value* value = op->operands[k];
    if (type.isPointer() && type.lanes) return "convert<std::int64_t>(" + of(value) + ")";
    if (type.isPointer())
      return exactly(typeOf(op->left()) == typeOf(op->right()) ? lvalues.pointeeOf(value) : "void", value)
          .within(Additive);
    if (isLogical) return term(value).within(value->op && &value->op->info() == &op->info() ? Loosest : Relational);
    return term(value).within(level == Loosest      ? Unary
                              : level == Relational ? Additive
                                                    : static_cast<Term::Precedence>(level - k));
  };
  Term result{operand(0) + " " + (isLogical ? symbol.logical : symbol.spelling).str() + " " + operand(1), level};
  const bool isPromoted =
      op->result()->type.size() < 4 && !type.lanes && (op->result()->type.isInteger() || op->is<Xor>());
  return isPromoted ? Term{"static_cast<" + spell(type) + ">(" + result.text + ")"} : result;
}

Term Expressions::position(const Value* index) {
  if (index->integer()) return {std::to_string(*index->integer()), Unary};
  const Cast* cast = index->definedBy<Cast>();
  return term(inlining.isInlined(cast) && cast->input()->type.isInteger() ? cast->input() : index);
}

Term Expressions::distance(const Distance* op) {
  if (const auto size = lvalues.vectorSize(op)) return converted(op->result(), size->text);
  const std::string left = of(op->left()), right = of(op->right()), stride = spellBytes(op->stride, op->interleaved);
  if (op->result()->type.lanes)
    return {"(convert<std::int64_t>(" + left + ") - convert<std::int64_t>(" + right + ")) / " +
                spell(op->result()->type) + "(" + stride + ")",
            Multiplicative};
  if (const SourceType* element = pointees.of(op->right());
      spell(element) != "void" && element->size == op->stride && !op->interleaved)
    return {exactly(spell(element), op->left()).within(Additive) + " - " + term(op->right()).within(Unary), Additive};
  return {"bytes_between(" + right + ", " + left + ") / (" + stride + ")", Multiplicative};
}

std::string Expressions::lanePointers(const ScalarAccess* access) {
  const std::string type = spell(access->type().scalar);
  return access->interleaved ? "own_lanes<" + type + ">(" + exactly("void", access->address()).text + ")"
                             : exactly(type, access->address()).text;
}

Term Expressions::read(const Load* op) {
  const Value *pointer = op->address(), *mask = op->mask();
  const std::string type = typeOf(op->result());
  if (pointer->type.lanes) {
    const std::string gathered = "gather(" + lanePointers(op) + (mask ? ", " + of(mask) : "") + ")";
    return type == spell(op->type()) ? Term{gathered} : converted(op->result(), gathered);
  }
  std::optional<Term> loaded = lvalues.inPlace(op);
  if (!loaded) loaded = {(op->nullable ? "load_if<" : "load<") + type + ">(" + of(pointer) + ")"};
  if (!mask) return *loaded;
  return {term(mask).within(Relational) + " ? " + loaded->text + " : " +
              (op->type() == Scalar::Ptr   ? "nullptr"
               : op->type() == Scalar::F80 ? "0.0L"
                                           : type + "{}"),
          Loosest};
}

std::string Expressions::write(const ScalarWrite* op) {
  const Value *pointer = op->address(), *value = op->value();
  const bool adds = op->is<Accumulate>();
  if (pointer->type.lanes)
    return (adds ? "scatter_add(" : "scatter(") + lanePointers(op) + ", " + exactly("void", value).text +
           (op->mask() ? ", " + of(op->mask()) : "") + ")";
  if (addsWide(op)) return "wide.add(" + of(pointer) + ", " + of(value) + ")";
  if (const auto target = adds && !value->type.isReal() ? std::nullopt : lvalues.inPlace(op)) {
    const SourceType* pointee = value->type.isPointer() ? pointees.pathOf(pointer).back().type->pointee : nullptr;
    return target->text + (adds ? " += " : " = ") + exactly(spell(pointee), value).text;
  }
  return (adds ? "add_to(" : op->nullable ? "store_if(" : "store(") + of(pointer) + ", " + of(value) + ")";
}

// The code converts each pointer with as<T>($N), which is needless where the object can be named.
std::string Expressions::nativeCall(const NativeCall* op) {
  std::string text;
  for (llvm::StringRef rest = op->code; !rest.empty();) {
    const char next = rest.front();
    rest = rest.drop_front();
    unsigned position = 0;
    if (next != '$' || rest.consumeInteger(10, position)) {
      text += next;
      continue;
    }
    const Value* operand = op->operands[position];
    const std::size_t start = text.rfind("as<");
    llvm::StringRef type = llvm::StringRef(text).substr(start).substr(3);
    const SourceType::Reach needed = type.consume_front("const ") ? SourceType::Constant : SourceType::Mutable;
    const auto isIt = [&](const SourceType::Member& step) { return step.offset == 0 && spell(step.type) == type; };
    if (!type.consume_back(">(") || type == "void" || llvm::none_of(pointees.pathOf(operand), isIt) ||
        !rest.consume_front(")")) {
      text += of(operand);
      continue;
    }
    Lvalue lvalue = lvalues.find(type.str(), operand, needed);
    if (lvalue.reach > needed)
      lvalue = {{"&std::as_const(" + lvalue.object.text + ")"}, {"std::as_const(" + lvalue.object.text + ")"}};
    const bool isObject = start > 0 && text[start - 1] == '*';
    text.resize(isObject ? start - 1 : start);
    text += isObject                   ? lvalue.object.text
            : rest.consume_front("->") ? lvalue.object.within(Primary) + "."
                                       : lvalue.pointer.text;
  }
  return op->catches ? "catch_into(" + of(op->operands.back()) + ", [&] { return " + text + "; })" : text;
}

std::string Expressions::runtimeCall(const RuntimeCall* op) {
  llvm::SmallVector<std::string> arguments(op->context() == RuntimeContext::Tape ? 1 : 0, "tape");
  llvm::StringRef type = op->type;
  for (const Value* operand : op->operands)
    arguments.push_back(!operand->type.isPointer() || type.empty()
                            ? of(operand)
                            : exactly(std::exchange(type, "").str(), operand).text);
  return (op->context() == RuntimeContext::OfTape ? "tape." : "") + nameOf(op->function).str() +
         (op->function == RuntimeFunction::restored ? "<" + spell(op->result()->type) + ">(" : "(") +
         llvm::join(arguments, ", ") + ")";
}

std::optional<Term> Expressions::arithmetic(const Op* op) {
  const Value* result = op->result();
  const Type type = result->type;
  if (op->is<Neg, Not>()) {
    const std::string text = (op->is<Neg>() ? "-" : type.isBool() ? "!" : "~") + term(op->operands[0]).within(Primary);
    if (type.isInteger() && type.size() < 4 && !type.lanes) return converted(result, text);
    return Term{text, type.isBool() ? Relational : Unary};
  }
  if (const Select* choice = op->as<Select>()) {
    const Term condition = term(choice->condition()), first = exactly(lvalues.pointeeOf(result), choice->ifTrue()),
               second = exactly(lvalues.pointeeOf(result), choice->ifFalse());
    if (choice->condition()->type.lanes)
      return Term{"select(" + condition.text + ", " + first.text + ", " + second.text + ")"};
    return Term{condition.within(Relational) + " ? " + first.within(Additive) + " : " + second.within(Additive),
                Loosest};
  }
  if (const Cast* cast = op->as<Cast>()) {
    if (type == Scalar::Bool) return Term{term(cast->input()).within(Additive) + " != 0", Relational};
    const Distance* count = cast->input()->definedBy<Distance>();
    if (inlining.isInlined(count) && type == Scalar::U64 && lvalues.vectorSize(count)) return lvalues.vectorSize(count);
    return call((type.lanes ? "convert<" : "static_cast<") + spell(type.scalar) + ">", op);
  }
  if (const Math* math = op->as<Math>()) {
    using enum MathFunction;
    const bool isOurs = type.lanes || math->isAnyOf({digamma, polygamma, tanh_slope, scalb});
    return call((!isOurs ? "std::" : isInLongBlock(op) ? "outlined::" : "") + nameOf(math->function), op);
  }
  const llvm::StringRef form = mustNotBranch(op) ? "masked_" : !type.lanes && isInLongBlock(op) ? "outlined::" : "";
  if (const MulOrZero* product = op->as<MulOrZero>())
    return call(form + (product->keepsTrace ? "mul_or_trace" : "mul_or_zero"), op);
  if (const Limit* limit = op->as<Limit>()) return call(form + "limit<" + nameOf(limit->rule) + ">", op);
  if (const BinaryOp* operation = op->as<BinaryOp>()) return binary(operation);
  if (const Distance* count = op->as<Distance>()) return distance(count);
  return std::nullopt;
}

std::optional<Term> Expressions::pointer(const Op* op) {
  const Value* result = op->result();
  const auto ofReals = [&](llvm::StringRef finder, std::int64_t size) {
    return converted(result, finder.str() + "<" + spell(realOfSize(size)) + ">(" + of(op->operands[0]) + ")");
  };
  if (op->is<Index, Field>()) return lvalues.moved(lvalues.pointeeOf(result), op->as<AddressOp>()).pointer;
  if (op->is<Locate>())
    return converted(result, "locate(" + of(op->operands[0]) + ", " +
                                 lvalues.find("void", op->operands[1]).pointer.text + ", " +
                                 list(llvm::ArrayRef(op->operands).drop_front(2)) + ")");
  if (const GlobalVariable* global = op->as<GlobalVariable>())
    return converted(result,
                     global->address.empty() ? "std::addressof(" + global->name.str() + ")" : global->address.str());
  if (op->is<Varying>()) return converted(result, "fetch(" + of(op->operands[0]) + ")");
  if (const Text* text = op->as<Text>()) return converted(result, stringLiteral(text->bytes));
  if (const Table* table = op->as<Table>()) {
    const auto entries = llvm::map_range(table->entries, [&](std::int64_t bits) {
      const Value entry{.type = table->element, .bits = bits};
      return constant(&entry).text;
    });
    return converted(result, "[] { static const " + spell(table->element) + " table[] = {" + llvm::join(entries, ", ") +
                                 "}; return table; }()");
  }
  if (const CodeAddress* code = op->as<CodeAddress>(); code && code->isToken())
    return converted(result, "token(0x" + llvm::utohexstr(tokenNumber(code->identity), true) + ")");
  if (const FunctionRef* function = op->as<FunctionRef>())
    return converted(result, "address(" + function->expression.str() + ")");
  if (const ThreadCopy* copy = op->as<ThreadCopy>())
    return ofReals(copy->maybeSparse ? "dense_copy" : "private_copy", copy->size);
  if (const SparseCopy* copy = op->as<SparseCopy>()) return ofReals("sparse_copy", copy->size);
  const Elements* elements = op->as<Elements>();
  if (!elements) return std::nullopt;
  return converted(result, elements->type.empty()
                               ? "retain(tape, " + list(op->operands) + ", " + std::to_string(elements->size) + ")"
                               : "retain_objects<" + elements->type.str() + ">(tape, " + list(op->operands) + ")");
}

Term Expressions::rowAccess(const RowAccess* op) {
  const WriteRow* write = op->as<WriteRow>();
  const Type type = write ? write->tile()->type : op->result()->type;
  const auto flag = [](bool isSet) { return std::string(isSet ? "true" : "false"); };
  return {op->info().name.str() + "<" + flag(op->reversed) + (write ? ", " + flag(op->adds) : "") + ">(" +
          exactly(spell(type.scalar), op->rows()).text + ", " + exactly(spell(type), op->block()).text + ", " +
          list({op->position(), op->count()}) + (write ? ", " + of(write->tile()) : "") +
          (op->mask()->integer() == 1 ? "" : ", " + of(op->mask())) + ")"};
}

Term Expressions::compute(const Op* op) {
  if (op->is<ForeignCall>()) {
    const std::string text =
        op->is<NativeCall>() ? nativeCall(op->as<NativeCall>()) : runtimeCall(op->as<RuntimeCall>());
    return op->results.empty() ? Term{text} : converted(op->result(), text);
  }
  if (const ElementsAccess* access = op->as<ElementsAccess>()) {
    const Value* tile = op->results.empty() ? op->operands[1] : op->result();
    return {"tiles." + op->info().name.str() + "(" + exactly(spell(tile->type.scalar), access->array()).text +
            (op->results.empty() ? ", " + of(tile) : "") + ")"};
  }
  if (op->is<FetchLater>()) return call("lookout.fetch", op);
  if (op->is<LookoutOp>()) {
    const std::string later =
        laterElements(enclosingStage(op->parent), op->operands[0]->type.lanes, of(op->operands[0]));
    return {op->is<LaterCount>() ? "lookout.count(" + later + ")" : later + "[" + of(op->operands[1]) + "]"};
  }
  if (const RowAccess* access = op->as<RowAccess>()) return rowAccess(access);
  if (op->results.empty()) return call(op->info().name, op);
  const Value* result = op->result();
  const auto alike = [&](int k) { return exactly(lvalues.pointeeOf(result), op->operands[k]); };
  if (isIdentity(op) || op->is<Adjacent>()) return alike(0);
  if (const Load* load = op->as<Load>()) return read(load);
  if (const auto known = arithmetic(op)) return *known;
  if (const auto known = pointer(op)) return *known;
  if (op->is<FusedSeed>()) return {"fused_seed(worker, " + list(op->operands) + ")"};
  if (op->is<Splat>()) return {typeOf(result) + "(" + alike(0).text + ")"};
  if (op->is<Insert>()) return {"insert(" + alike(0).text + ", " + of(op->operands[1]) + ", " + alike(2).text + ")"};
  if (op->is<VectorWidth>()) return {"std::size_t{N}"};
  if (op->is<LoadVector>()) return call("load<" + spell(result->type) + ">", op);
  if (op->is<SumArray>()) return call("sum_of_terms<" + spell(result->type) + ">", op);
  // Any other op is the runtime's function of the same name.
  const Term called = call(op->info().name, op);
  const bool needsType = result->type == Scalar::Ptr || (op->is<LaneSum>() && result->type != Scalar::F64);
  return needsType ? converted(result, called.text) : called;
}

} // namespace sgc
