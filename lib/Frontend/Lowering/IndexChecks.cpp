#include "Frontend/Lowering/IndexChecks.h"

#include "Frontend/Lowering/Addresses.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

constexpr StringRef checkedContainers[] = {"vector", "span", "array", "deque", "valarray", "basic_string_view"};
// After their first range, these take only the starts of others that are as long.
constexpr StringRef parallelAlgorithms[] = {"inner_product",  "transform_reduce", "transform",           "copy",
                                            "move",           "partial_sum",      "adjacent_difference", "swap_ranges",
                                            "inclusive_scan", "exclusive_scan"};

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

Value* sizeOf(FunctionBuilder& b, const CXXRecordDecl* container, Value* object) {
  const auto* size = container->lookup(&b.ast.Idents.get("size")).find_first<CXXMethodDecl>();
  b.unit.requireDefinition(size);
  return emitCall(b, {.callee = size, .self = object, .resultType = size->getReturnType()});
}

// A negative index is large as a size, so one comparison does.
void require(FunctionBuilder& b, Value* index, bool mayBeEnd, Value* size, const llvm::Twine& message) {
  Value* position = b.cast(index, Scalar::U64);
  b.onlyIf(mayBeEnd ? b.lt(size, position) : b.le(size, position),
           [&] { b.create<Fail>({b.cast(index, Scalar::I64), size}, {}, b.module.keep(message.str()), true); });
}

void checkMember(FunctionBuilder& b, const CallExpr* expression, const Expr* object, const CallSite& call) {
  const StringRef name = simpleName(call.callee);
  const auto size = [&] { return sizeOf(b, ownerOf(call.callee), call.self); };
  const auto outside = [&](const char* what) { return what + (" is outside " + quoted(b, object)); };
  const bool takesInteger = !call.arguments.empty() && call.types[0]->isIntegerType();
  if (call.callee->getOverloadedOperator() == OO_Subscript && takesInteger) {
    require(b, call.arguments[0], expression == b.names.addressTaken, size(), outside("an index"));
  } else if (llvm::is_contained({"front", "back", "pop_back", "pop_front"}, name)) {
    require(b, b.size(0), false, size(), outside("an index"));
  } else if (llvm::is_contained({"first", "last", "subspan"}, name) && takesInteger) {
    require(b, call.arguments[0], true, size(), outside("the bound of a part"));
    if (name != "subspan") return;
    Value* count = b.select(b.eq(call.arguments[1], b.size(-1)), b.size(0), call.arguments[1]);
    require(b, b.add(call.arguments[0], count), true, size(), outside("the bound of a part"));
  }
}

// The address in an iterator of a vector, a span or an array. Null for any other.
Value* addressIn(FunctionBuilder& b, const CallSite& call, unsigned position) {
  if (call.types[position]->isPointerType()) return call.arguments[position];
  const CXXRecordDecl* record = call.types[position]->getAsCXXRecordDecl();
  return record && simpleName(record) == "__normal_iterator" ? b.load(call.arguments[position], Scalar::Ptr) : nullptr;
}

void checkAlgorithm(FunctionBuilder& b, const CallExpr* expression, const CallSite& call) {
  for (unsigned k = 2; k < call.arguments.size(); ++k) {
    const auto* start = dyn_cast<CXXMemberCallExpr>(expression->getArg(k)->IgnoreUnlessSpelledInSource());
    if (!start || !start->getMethodDecl() || !isChecked(start->getMethodDecl()->getParent()) ||
        !llvm::is_contained({"begin", "cbegin", "data"}, simpleName(start->getMethodDecl())))
      continue;
    const Expr* other = start->getImplicitObjectArgument();
    Value *first = addressIn(b, call, 0), *last = addressIn(b, call, 1);
    if (!first || !last || !other->isLValue() || other->HasSideEffects(b.ast, false)) continue;
    const QualType pointer = call.types[0]->isPointerType() ? call.types[0] : firstTemplateArgument(call.types[0]);
    require(b, b.compute<Distance>({last, first}, Scalar::I64, b.unit.sizeOf(pointer->getPointeeType())), true,
            sizeOf(b, start->getMethodDecl()->getParent(), lowerAddress(b, other)),
            "the end of this algorithm's range is outside " + quoted(b, other));
  }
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
  if (!b.unit.checksIndices || !b.isInUserCode() || !call.callee || !isStandard(call.callee)) return;
  if (call.self && isChecked(ownerOf(call.callee))) checkMember(b, expression, object, call);
  else if (!ownerOf(call.callee) && llvm::is_contained(parallelAlgorithms, simpleName(call.callee)))
    checkAlgorithm(b, expression, call);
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
