#include "Frontend/Lowering/Casts.h"

#include "Frontend/Lowering/Dispatch.h"
#include "Frontend/Lowering/Heap.h"
#include "Frontend/Lowering/Members.h"
#include "Frontend/Lowering/Unions.h"

#include <clang/AST/RecordLayout.h>

namespace sgc {
using namespace clang;

namespace {

bool isByte(QualType type) { return type->isCharType() || type->isStdByteType(); }

void listScalars(const Unit& unit, QualType type, std::string& letters) {
  constexpr std::size_t most = 32;
  if (const ConstantArrayType* array = unit.ast.getAsConstantArrayType(type)) {
    for (std::size_t k = 0; k < array->getZExtSize() && k < most && letters.size() < most; ++k)
      listScalars(unit, array->getElementType(), letters);
  } else if (const auto* complex = type->getAs<ComplexType>()) {
    for (int k = 0; k < 2; ++k) listScalars(unit, complex->getElementType(), letters);
  } else if (const RecordDecl* record = type->getAsRecordDecl()) {
    for (const QualType member : record->getDefinition() ? memberTypes(record, true) : Types())
      listScalars(unit, member, letters);
  } else if (const auto scalar = unit.scalarType(type)) {
    letters += scalar->isPointer()      ? 'p'
               : !scalar->isReal()      ? 'i'
               : *scalar == Scalar::F32 ? 'f'
               : *scalar == Scalar::F64 ? 'd'
                                        : 'l';
  }
}

// Bytes may be made into anything, but nothing with a derivative may be read as bytes.
Retype::Side describe(Unit& unit, QualType written, bool isSource) {
  const QualType type = unit.ast.getBaseElementType(written);
  if (type->isVoidType()) return {};
  std::string letters = isByte(type) && !isSource ? "b" : "";
  if (!isByte(type)) listScalars(unit, type, letters);
  return {unit.module.keep(unit.keys.of(type)), unit.module.keep(letters), unit.sizeOf(type)};
}

// As C derives one struct from another.
bool startsWith(const ASTContext& ast, QualType whole, QualType first) {
  const RecordDecl* record = whole->getAsRecordDecl();
  if (!record || !first->isRecordType() || !record->getDefinition() || record->field_empty()) return false;
  const FieldDecl* field = *record->field_begin();
  return offsetOf(field) == 0 &&
         (ast.hasSameUnqualifiedType(field->getType(), first) || startsWith(ast, field->getType(), first));
}

bool movesPointer(const ASTContext& ast, const CastExpr* cast, QualType outermost) {
  const CXXRecordDecl* derived = outermost->getAsCXXRecordDecl();
  return llvm::any_of(cast->path(), [&](const CXXBaseSpecifier* base) {
    const CXXRecordDecl* record = base->getType()->getAsCXXRecordDecl();
    return base->isVirtual() ||
           !ast.getASTRecordLayout(std::exchange(derived, record)).getBaseClassOffset(record).isZero();
  });
}

Value* walkBases(FunctionBuilder& b, Value* object, const CastExpr* cast, QualType from, QualType to) {
  const bool isDownward = cast->getCastKind() == CK_BaseToDerived;
  const CXXRecordDecl *const outermost = (isDownward ? to : from)->getAsCXXRecordDecl(), *derived = outermost;
  for (const CXXBaseSpecifier* base : cast->path()) {
    const CXXRecordDecl* record = base->getType()->getAsCXXRecordDecl();
    if (isDownward)
      object = b.field(object, -b.ast.getASTRecordLayout(derived).getBaseClassOffset(record).getQuantity());
    else
      object = base->isVirtual() ? virtualBaseAddress(b, object, derived, record)
                                 : baseAddress(b, object, derived, base->getType());
    derived = record;
  }
  // A container links its nodes to a header in itself, which is never cast so.
  const bool isNode = isDownward && isInternal(outermost) && simpleName(outermost).ends_with("_node");
  return isNode && !object->isConstant() ? b.compute<Narrow>(object, Scalar::Ptr, "", false, b.unit.sizeOf(to))
                                         : object;
}

Value* reinterpret(FunctionBuilder& b, Value* pointer, const CastExpr* cast, QualType from, QualType to) {
  const QualType source = b.ast.getBaseElementType(from), target = b.ast.getBaseElementType(to);
  if (from->isFunctionType() || to->isFunctionType() || b.ast.hasSimilarType(source, target) ||
      startsWith(b.ast, source, target) || startsWith(b.ast, target, source))
    return pointer;
  // Fresh memory is allocated as what it is cast to.
  const auto* call = dyn_cast<CallExpr>(cast->getSubExpr()->IgnoreParens());
  const RecordDecl* record = target->getAsRecordDecl();
  if (NativeCall* op = pointer->definedBy<NativeCall>(); op && op->symbol && call && call->getDirectCallee() &&
                                                         !target->isIncompleteType() &&
                                                         !(record && record->hasFlexibleArrayMember()))
    if (const Symbol* typed = symbolOfHeapFunction(b.unit, call->getDirectCallee(), target))
      return op->symbol = typed, pointer;

  // These libraries read raw storage only as what they constructed there.
  const bool isTrusted = !b.decl || isStandard(b.decl) || isInNamespace(b.decl, "shardgrad");
  const bool isRaw = isByte(source) || (source->isRecordType() && isUntyped(source->getAsRecordDecl()));
  if (isTrusted ? isRaw || from->isVoidType() || to->isVoidType() : isRaw && isEigen(b.decl)) return pointer;
  b.at(cast->getExprLoc());
  if (to->isVoidType() && !mayCarryDerivative(from)) return pointer;
  return b.compute<Retype>(pointer, Scalar::Ptr, describe(b.unit, from, true), describe(b.unit, to, false));
}

} // namespace

Value* castPointer(FunctionBuilder& b, Value* pointer, const CastExpr* cast) {
  const auto target = [&](const Expr* e) { return cast->isGLValue() ? e->getType() : e->getType()->getPointeeType(); };
  const QualType from = target(cast->getSubExpr()), to = target(cast);
  const CastKind kind = cast->getCastKind();
  Value* null = b.zero(Scalar::Ptr);
  const auto unlessNull = [&](llvm::function_ref<Value*()> convert) {
    if (cast->isGLValue() || kind == CK_UncheckedDerivedToBase) return convert();
    return b.choose(b.ne(pointer, null), [&](bool isObject) { return isObject ? convert() : null; });
  };
  if (kind == CK_NoOp) return pointer;
  if (kind == CK_DerivedToBase || kind == CK_UncheckedDerivedToBase || kind == CK_BaseToDerived) {
    const auto convert = [&] { return walkBases(b, pointer, cast, from, to); };
    return movesPointer(b.ast, cast, kind == CK_BaseToDerived ? to : from) ? unlessNull(convert) : convert();
  }
  if (kind == CK_Dynamic) {
    b.at(cast->getExprLoc());
    Value* result = unlessNull([&] { return castDynamically(b, pointer, from, to); });
    if (cast->isGLValue())
      b.onlyIf(b.eq(result, null), [&] { b.native("throw std::bad_cast()", {.contained = true, .noReturn = true}); });
    return result;
  }
  Value* result = reinterpret(b, pointer, cast, from, to);
  if (to->isVoidType() && !from->isIncompleteType())
    b.erasedSizes[result] = std::max(b.erasedSizes.lookup(result), b.unit.sizeOf(from));
  return result;
}

Value* viewAsReals(FunctionBuilder& b, Value* pointer, QualType real) {
  return b.compute<Retype>(pointer, Scalar::Ptr, Retype::Side(), describe(b.unit, real, false));
}

const Expr* beforeErasure(const Expr* argument) {
  const auto* cast = dyn_cast<CastExpr>(argument->IgnoreParens());
  const bool erases = cast && cast->getType()->isVoidPointerType() && cast->getSubExpr()->getType()->isPointerType() &&
                      cast->getCastKind() != CK_LValueToRValue && cast->getCastKind() != CK_Dynamic;
  return erases ? beforeErasure(cast->getSubExpr()) : argument;
}

} // namespace sgc
