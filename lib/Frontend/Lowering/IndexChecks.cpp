#include "Frontend/Lowering/IndexChecks.h"

#include "Frontend/Lowering/Addresses.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

constexpr StringRef checkedContainers[] = {"vector",           "span", "array", "deque", "valarray", "basic_string",
                                           "basic_string_view"};
// After their first range, these take only the starts of others that are as long.
constexpr StringRef parallelAlgorithms[] = {"inner_product",  "transform_reduce", "transform",           "copy",
                                            "move",           "partial_sum",      "adjacent_difference", "swap_ranges",
                                            "inclusive_scan", "exclusive_scan"};
// These give an iterator of the container that their first argument is, or is an iterator of.
constexpr StringRef iteratorFinders[] = {"begin",       "cbegin",      "end",  "cend",    "next",        "prev",
                                         "max_element", "min_element", "find", "find_if", "lower_bound", "upper_bound"};

bool isChecked(const CXXRecordDecl* record) {
  return record && isStandard(record) && llvm::is_contained(checkedContainers, simpleName(record));
}

std::string quoted(const FunctionBuilder& b, const Expr* expression) {
  std::string text;
  llvm::raw_string_ostream out(text);
  PrintingPolicy policy = b.ast.getPrintingPolicy();
  policy.SuppressImplicitBase = true;
  expression->IgnoreParenImpCasts()->printPretty(out, nullptr, policy);
  return "'" + text + "'";
}

const CXXMethodDecl* observer(const FunctionBuilder& b, const CXXRecordDecl* record, StringRef name) {
  for (const NamedDecl* found : record->lookup(&b.ast.Idents.get(name)))
    if (const auto* method = dyn_cast<CXXMethodDecl>(found); method && method->isConst()) return method;
  return nullptr;
}

Value* observe(FunctionBuilder& b, const CXXRecordDecl* record, StringRef name, Value* object) {
  const CXXMethodDecl* method = observer(b, record, name);
  b.unit.requireDefinition(method);
  return emitCall(b, {.callee = method, .self = object, .resultType = method->getReturnType()});
}

void refuseIf(FunctionBuilder& b, Value* isWrong, const llvm::Twine& message, bool isOutOfRange) {
  b.onlyIf(isWrong, [&] { b.create<Fail>({}, {}, b.module.keep(message.str()), isOutOfRange); });
}

// A negative index is large as a size, so one comparison does.
void require(FunctionBuilder& b, Value* index, bool mayBeEnd, Value* size, const llvm::Twine& message) {
  Value* position = b.cast(index, Scalar::U64);
  b.onlyIf(mayBeEnd ? b.lt(size, position) : b.le(size, position),
           [&] { b.create<Fail>({b.cast(index, Scalar::I64), size}, {}, b.module.keep(message.str()), true); });
}

void checkMember(FunctionBuilder& b, const CallExpr* expression, const Expr* object, const CallSite& call) {
  const StringRef name = simpleName(call.callee);
  const auto size = [&] { return observe(b, ownerOf(call.callee), "size", call.self); };
  const auto outside = [&](const char* what) { return what + (" is outside " + quoted(b, object)); };
  const bool takesInteger = !call.arguments.empty() && call.types[0]->isIntegerType();
  if (call.callee->getOverloadedOperator() == OO_Subscript && takesInteger) {
    const bool mayBeEnd = expression == b.names.addressTaken || simpleName(ownerOf(call.callee)) == "basic_string";
    require(b, call.arguments[0], mayBeEnd, size(), outside("an index"));
  } else if (llvm::is_contained({"front", "back", "pop_back", "pop_front"}, name)) {
    require(b, b.size(0), false, size(), outside("an index"));
  } else if (llvm::is_contained({"first", "last", "subspan"}, name) && takesInteger) {
    require(b, call.arguments[0], true, size(), outside("the bound of a part"));
    if (name != "subspan") return;
    Value* count = b.select(b.eq(call.arguments[1], b.size(-1)), b.size(0), call.arguments[1]);
    require(b, b.add(call.arguments[0], count), true, size(), outside("the bound of a part"));
  }
}

// A call of a standard function, or of an object that stands for one, as in std::ranges.
struct Algorithm {
  explicit Algorithm(const CallExpr* call) : arguments(call->getArgs(), call->getNumArgs()) {
    const FunctionDecl* callee = call->getDirectCallee();
    if (!callee || !isStandard(callee)) return;
    if (!ownerOf(callee)) name = simpleName(callee);
    if (!isa<CXXOperatorCallExpr>(call) || !ownerOf(callee)) return;
    const auto* object = dyn_cast<DeclRefExpr>(arguments.front()->IgnoreParenImpCasts());
    isObject = callee->getOverloadedOperator() == OO_Call && object && isStandard(object->getDecl());
    if (isObject) name = simpleName(object->getDecl());
    arguments = arguments.drop_front();
  }

  StringRef name; // empty for any other call
  ArrayRef<const Expr*> arguments;
  bool isObject = false;
};

// Whether evaluating it again does nothing but give the same.
bool isPlainPlace(const ASTContext& ast, const Expr* expression) {
  expression = expression->IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<MemberExpr>(expression)) return isPlainPlace(ast, member->getBase());
  if (const auto* call = dyn_cast<CXXOperatorCallExpr>(expression); call && call->getOperator() == OO_Subscript)
    return isChecked(call->getArg(0)->getType()->getAsCXXRecordDecl()) && isPlainPlace(ast, call->getArg(0)) &&
           isPlainPlace(ast, call->getArg(1));
  return !expression->HasSideEffects(ast);
}

bool isWrappedPointer(const CXXRecordDecl* record) { return record && simpleName(record) == "__normal_iterator"; }

// The vector, span or array that an iterator is into, if its expression shows that.
const Expr* containerOf(const FunctionBuilder& b, const Expr* iterator) {
  const Expr* e = iterator->IgnoreUnlessSpelledInSource();
  const CXXRecordDecl* record = e->getType()->getAsCXXRecordDecl();
  if (isChecked(record))
    return llvm::is_contained({"vector", "span", "array"}, simpleName(record)) && e->isLValue() &&
                   isPlainPlace(b.ast, e)
               ? e
               : nullptr;
  if (!isWrappedPointer(record) && !e->getType()->isPointerType()) return nullptr;
  if (const auto* sum = dyn_cast<BinaryOperator>(e))
    return sum->isAdditiveOp() ? containerOf(b, sum->getLHS()) : nullptr;
  if (const auto* member = dyn_cast<CXXMemberCallExpr>(e)) {
    const Expr* object = member->getImplicitObjectArgument();
    const bool isEnd =
        member->getMethodDecl() && !object->getType()->isPointerType() &&
        isChecked(object->getType()->getAsCXXRecordDecl()) &&
        llvm::is_contained({"begin", "cbegin", "end", "cend", "data"}, simpleName(member->getMethodDecl()));
    return isEnd ? containerOf(b, object) : nullptr;
  }
  if (const auto* sum = dyn_cast<CXXOperatorCallExpr>(e);
      sum && llvm::is_contained({OO_Plus, OO_Minus}, sum->getOperator()))
    return isWrappedPointer(record) ? containerOf(b, sum->getArg(0)) : nullptr;
  const auto* call = dyn_cast<CallExpr>(e);
  if (!call) return nullptr;
  const Algorithm finder(call);
  return llvm::is_contained(iteratorFinders, finder.name) && !finder.arguments.empty()
             ? containerOf(b, finder.arguments[0])
             : nullptr;
}

bool isMemberCall(const Expr* expression, std::initializer_list<StringRef> names) {
  const auto* call = dyn_cast<CXXMemberCallExpr>(expression->IgnoreUnlessSpelledInSource());
  return call && call->getMethodDecl() && llvm::is_contained(names, simpleName(call->getMethodDecl()));
}

// That `count` elements follow the iterator, whose address is given. With none, it may be the end.
void checkIterator(FunctionBuilder& b, const Expr* iterator, Value* address, Value* count, bool mayBeEnd) {
  const Expr* container = address ? containerOf(b, iterator) : nullptr;
  const bool isFirst = isMemberCall(iterator, {"begin", "cbegin", "data"});
  if (!container || (!count && mayBeEnd && (isFirst || isMemberCall(iterator, {"end", "cend"})))) return;
  const CXXRecordDecl* record = container->getType()->getAsCXXRecordDecl();
  const CXXMethodDecl* data = observer(b, record, "data");
  if (!data) return;
  Value* object = lowerAddress(b, container);
  Value* size = observe(b, record, "size", object);
  Value* position = b.size(0);
  if (!isFirst)
    position = b.compute<Distance>({address, observe(b, record, "data", object)}, Scalar::I64,
                                   b.unit.sizeOf(data->getReturnType()->getPointeeType()));
  if (!isFirst || !count) require(b, position, mayBeEnd, size, "an iterator is outside " + quoted(b, container));
  if (count)
    require(b, b.add(b.cast(position, Scalar::I64), b.cast(count, Scalar::I64)), true, size,
            "the end of this algorithm's range is outside " + quoted(b, container));
}

// The address in an iterator of a vector, a span or an array. Null for any other argument.
Value* addressIn(FunctionBuilder& b, const CallSite& call, unsigned position) {
  if (call.types[position]->isPointerType()) return call.arguments[position];
  return isWrappedPointer(call.types[position]->getAsCXXRecordDecl()) ? b.load(call.arguments[position], Scalar::Ptr)
                                                                      : nullptr;
}

// From the first argument to the second. Null unless those are such iterators.
Value* lengthOfPair(FunctionBuilder& b, const CallSite& call) {
  if (call.arguments.size() < 2 || !b.ast.hasSameType(call.types[0], call.types[1])) return nullptr;
  Value *first = addressIn(b, call, 0), *last = addressIn(b, call, 1);
  if (!first) return nullptr;
  const QualType pointer = call.types[0]->isPointerType() ? call.types[0] : firstTemplateArgument(call.types[0]);
  return b.compute<Distance>({last, first}, Scalar::I64, b.unit.sizeOf(pointer->getPointeeType()));
}

// Those from `firstCounted` on are each the start of `count` elements, if that is given.
void checkIterators(FunctionBuilder& b, ArrayRef<const Expr*> arguments, const CallSite& call, Value* count = nullptr,
                    unsigned firstCounted = 0) {
  for (const auto [k, argument] : llvm::enumerate(arguments))
    if (containerOf(b, argument))
      checkIterator(b, argument, addressIn(b, call, k), k >= firstCounted ? count : nullptr, true);
}

void checkAlgorithm(FunctionBuilder& b, const Algorithm& algorithm, const CallSite& call) {
  const auto& [name, arguments, isOfRanges] = algorithm;
  if (arguments.empty()) return;
  const CXXRecordDecl* range =
      call.types[0]->isReferenceType() ? arguments[0]->getType()->getAsCXXRecordDecl() : nullptr;
  const bool isParallel = llvm::is_contained(parallelAlgorithms, name);
  if (isOfRanges && isChecked(range)) {
    const bool hasSecond = arguments.size() > 1 && call.types[1]->isReferenceType();
    const auto size = [&] { return observe(b, range, "size", call.arguments[0]); };
    if (llvm::is_contained({"max", "min", "minmax"}, name) && !hasSecond)
      require(b, b.size(0), false, size(), "an index is outside " + quoted(b, arguments[0]));
    return checkIterators(b, arguments, call, isParallel && !hasSecond ? size() : nullptr);
  }
  if (name.ends_with("_n") && arguments.size() > 1 && call.types[1]->isIntegerType()) {
    Value* count = b.cast(call.arguments[1], Scalar::I64);
    return checkIterators(b, arguments, call, b.select(b.isPositive(count), count, b.zero(Scalar::I64)));
  }
  // In std::ranges, any second range has an end of its own.
  const bool isCounted = isParallel && (!isOfRanges || arguments.size() == 3);
  checkIterators(b, arguments, call, isCounted ? lengthOfPair(b, call) : nullptr, 2);

  const Expr* container = containerOf(b, arguments[0]);
  const bool isMoved =
      arguments.size() > 1 && container && containerOf(b, arguments[1]) &&
      !(isMemberCall(arguments[0], {"begin", "cbegin", "data"}) && isMemberCall(arguments[1], {"end", "cend"}));
  if (!isMoved || llvm::is_contained({"distance", "iter_swap", "midpoint"}, name)) return;
  if (Value* length = lengthOfPair(b, call))
    refuseIf(b, b.lt(length, b.zero(Scalar::I64)), "a range of " + quoted(b, container) + " ends before it starts",
             true);
}

} // namespace

void checkSubscript(FunctionBuilder& b, const ArraySubscriptExpr* expression, Value* index) {
  if (!b.unit.checksIndices || !b.isInUserCode()) return;
  const Expr* base = expression->getBase()->IgnoreParenImpCasts();
  const ConstantArrayType* array = b.ast.getAsConstantArrayType(base->getType());
  if (!array || base->isFlexibleArrayMemberLike(b.ast, LangOptions::StrictFlexArraysLevelKind::OneZeroOrIncomplete))
    return;
  b.at(expression->getExprLoc());
  require(b, index, expression == b.names.addressTaken, b.size(array->getSExtSize()),
          "an index is outside " + quoted(b, base));
}

void checkArguments(FunctionBuilder& b, const CallExpr* expression, const Expr* object, const CallSite& call) {
  if (!b.unit.checksIndices || !b.isInUserCode() || !call.callee) return;
  const CXXRecordDecl* owner = call.self ? ownerOf(call.callee) : nullptr;
  const bool dereferences = llvm::is_contained({OO_Star, OO_Arrow}, call.callee->getOverloadedOperator());
  const Algorithm algorithm(expression);
  if (!algorithm.name.empty()) {
    checkAlgorithm(b, algorithm, call);
  } else if (isChecked(owner)) {
    checkMember(b, expression, object, call);
    checkIterators(b, algorithm.arguments, call);
  } else if (dereferences && isWrappedPointer(owner) && containerOf(b, object)) {
    checkIterator(b, object, b.load(call.self, Scalar::Ptr), nullptr, expression == b.names.addressTaken);
  } else if (dereferences && owner && isStandard(owner) && simpleName(owner) == "optional") {
    refuseIf(b, b.invert(observe(b, owner, "has_value", call.self)), quoted(b, object) + " has no value", false);
  }
}

void checkArguments(FunctionBuilder& b, ArrayRef<const Expr*> arguments, const CallSite& construction) {
  if (!b.unit.checksIndices || !b.isInUserCode() || !isChecked(ownerOf(construction.callee))) return;
  const bool isCounted = arguments.size() == 2 && construction.types[1]->isIntegerType();
  checkIterators(b, arguments, construction, isCounted ? construction.arguments[1] : nullptr);
}

void checkDivisor(FunctionBuilder& b, Value* divisor) {
  if (b.unit.checksIndices && b.isInUserCode() && divisor->type.isInteger())
    refuseIf(b, b.eq(divisor, b.zero(divisor->type)), "an integer is divided by zero", false);
}

bool lowerFailedAssertion(FunctionBuilder& b, const CallExpr* expression) {
  const StringRef name = b.unit.checksIndices && b.decl ? cName(expression->getDirectCallee()) : "";
  if (name != "__assert_fail" && name != "verbose_trap") return false;
  // Eigen's `m << a, b` makes this one in a destructor, which an exception may be passing.
  if (isEigen(b.decl) && simpleName(b.decl) == "finished") return true;
  const auto* text = dyn_cast<StringLiteral>(expression->getArg(name == "verbose_trap" ? 1 : 0)->IgnoreParenImpCasts());
  if (!text) return false;
  const bool isIndex =
      isLibrary(b.decl) && (llvm::is_contained({OO_Call, OO_Subscript}, b.decl->getOverloadedOperator()) ||
                            (ownerOf(b.decl) && simpleName(ownerOf(b.decl)) == "Block"));
  const char* claim = isIndex           ? "an index is outside a matrix or a vector"
                      : isEigen(b.decl) ? "Eigen requires"
                                        : "an assertion requires";
  b.at(expression->getExprLoc());
  b.create<Fail>({}, {}, b.module.keep(isIndex ? claim : claim + (" that " + text->getString().str())), isIndex);
  return true;
}

} // namespace sgc
