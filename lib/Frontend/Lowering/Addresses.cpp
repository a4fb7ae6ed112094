#include "Frontend/Lowering/Addresses.h"

#include "Frontend/Lowering/Arrays.h"
#include "Frontend/Lowering/Calls.h"
#include "Frontend/Lowering/Casts.h"
#include "Frontend/Lowering/Dispatch.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/FunctionPointers.h"
#include "Frontend/Lowering/IndexChecks.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Members.h"
#include "Frontend/Lowering/StaticLocals.h"
#include "Frontend/Lowering/Unions.h"
#include "Support/CppText.h"

namespace sgc {
using namespace clang;

namespace {

// Lists the numbers in a constant, if it holds nothing else and they all have one type.
bool listNumbers(const APValue& value, QualType type, QualType& common, std::vector<std::int64_t>& numbers) {
  const auto each = [&](const APValue& part, QualType partType) {
    return listNumbers(part, partType, common, numbers);
  };
  if (value.isArray()) {
    for (unsigned k = 0; k < value.getArraySize(); ++k)
      if (!each(k < value.getArrayInitializedElts() ? value.getArrayInitializedElt(k) : value.getArrayFiller(),
                type->getAsArrayTypeUnsafe()->getElementType()))
        return false;
    return true;
  }
  if (value.isStruct())
    return value.getStructNumBases() == 0 &&
           llvm::all_of(type->getAsRecordDecl()->fields(), [&](const FieldDecl* field) {
             return !field->isBitField() && each(value.getStructField(field->getFieldIndex()), field->getType());
           });
  if (const auto* enumeration = type->getAs<EnumType>()) type = enumeration->getDecl()->getIntegerType();
  type = type.getCanonicalType().getUnqualifiedType();
  if (!common.isNull() && common != type) return false;
  common = type;
  if (value.isInt() && value.getInt().getBitWidth() <= 64)
    numbers.push_back(value.getInt().isSigned() ? value.getInt().getSExtValue()
                                                : static_cast<std::int64_t>(value.getInt().getZExtValue()));
  else if (value.isFloat() &&
           (type->isSpecificBuiltinType(BuiltinType::Float) || type->isSpecificBuiltinType(BuiltinType::Double)))
    numbers.push_back(std::bit_cast<std::int64_t>(value.getFloat().convertToDouble()));
  else return false;
  return true;
}

// Lists the positive offsets of the scalars in an object at `offset`. Stops, with false, at one that is not a `real`.
bool listRun(QualType type, std::int64_t offset, QualType real, llvm::SmallVectorImpl<std::int64_t>& offsets) {
  const QualType element(type->getBaseElementTypeUnsafe(), 0);
  if (const RecordDecl* record = element->getAsRecordDecl())
    return llvm::all_of(record->fields(), [&](const FieldDecl* field) {
      return listRun(field->getType(), offset + offsetOf(field), real, offsets);
    });
  if (offset <= 0) return true;
  if (element->getCanonicalTypeUnqualified() != real->getCanonicalTypeUnqualified()) return false;
  offsets.push_back(offset);
  return true;
}

// As a call, the address cannot be moved out of a body, to another thread.
Value* threadLocal(FunctionBuilder& b, const std::string& text) {
  return b
      .native(b.unit.isC() ? "(void*)&" + text : "address_of(" + text + ")", {.contained = true, .usesTeam = true}, {},
              Type(Scalar::Ptr))
      ->result();
}

Value* constantTable(FunctionBuilder& b, const VarDecl* variable) {
  Expr::EvalResult result;
  QualType element;
  std::vector<std::int64_t> numbers;
  if (!variable->getAnyInitializer()->EvaluateAsRValue(result, b.ast) ||
      !listNumbers(result.Val, variable->getType(), element, numbers) || numbers.empty())
    return nullptr;
  Value* table = b.create<Table>({}, Type(Scalar::Ptr), b.typeOf(element).scalar, numbers)->result();
  b.unit.sourceTypes.tag(table, element)->name = simpleName(variable);
  return table;
}

bool holdsLambda(const Stmt* statement) {
  return statement && (isa<LambdaExpr>(statement) || llvm::any_of(statement->children(), holdsLambda));
}

Value* globalAddress(FunctionBuilder& b, const VarDecl* variable) {
  const QualType type = variable->getType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const bool isConstant = type.isConstant(b.ast);
  if (isConstant && record && record->isEmpty()) return b.scopes.allocate(1);
  const Expr* initializer = variable->getAnyInitializer();
  const bool isKnown = isConstant && initializer && initializer->isEvaluatable(b.ast);
  // Another file's would take a thunk to reach.
  if (Value* table = isKnown && livesInMemory(type) && !b.unit.home.empty() && !variable->isExternallyVisible()
                         ? constantTable(b, variable)
                         : nullptr)
    return table;
  // Not every lambda can be told by its address, so lowered code makes its own copy of a table of them.
  const bool isRemade = isKnown && b.decl && holdsLambda(initializer) && !b.decl->getReturnType()->isReferenceType() &&
                        !b.decl->getReturnType()->isObjectPointerType();
  if (isNameable(variable) && !isRemade) {
    const std::string name = b.unit.spell.qualifiedName(variable);
    Value* place = variable->getTLSKind() != VarDecl::TLS_None
                       ? threadLocal(b, name)
                       : b.compute<GlobalVariable>({}, Scalar::Ptr, b.module.keep(name), isDeeplyConstant(type, b.ast),
                                                   isStandard(variable));
    b.unit.sourceTypes.tag(place, type.getNonReferenceType())->name = simpleName(variable);
    return place;
  }
  if (isKnown) {
    if (Value* table = livesInMemory(type) ? constantTable(b, variable) : nullptr) return table;
    Value* place = b.scopes.allocate(type, "", &b.scopes.outermost());
    b.scopes.inFullExpression([&] { initialize(b, place, initializer); });
    return place;
  }
  if (variable->isStaticLocal() || (variable->isStaticDataMember() && isNameable(variable, MemberAccess::Any)))
    return addressOfStatic(b, variable);
  return b.unsupported("code that uses the static variable '" + variable->getName() + "'",
                       "pass it as a parameter or, if it is only data, declare it at namespace scope");
}

Value* variableAddress(FunctionBuilder& b, const ValueDecl* named) {
  if (const auto* callee = dyn_cast<FunctionDecl>(named)) return functionAddress(b, callee);
  QualType type = named->getType();
  Value* place = b.names.variables.lookup(named);
  if (const FieldDecl* field = place ? nullptr : b.names.captures.lookup(named)) {
    place = fieldAddress(b, b.names.self, field);
    type = field->getType();
  }
  if (place) return type->isReferenceType() ? b.load(place, Scalar::Ptr) : place;
  if (const auto* binding = dyn_cast<BindingDecl>(named)) return lowerAddress(b, binding->getBinding());
  if (const auto* variable = dyn_cast<VarDecl>(named)) return globalAddress(b, variable);
  return b.unsupported("a use of '" + named->getNameAsString() + "'", "write it another way");
}

// A pointer to a member is its offset, and may be that of any field of its type.
Value* memberThroughPointer(FunctionBuilder& b, const BinaryOperator* access) {
  Value* object =
      access->getOpcode() == BO_PtrMemI ? lowerValue(b, access->getLHS()) : lowerAddress(b, access->getLHS());
  Value* offset = lowerValue(b, access->getRHS());
  Adjacent* candidates = b.create<Adjacent>(object, Type(Scalar::Ptr));
  for (const FieldDecl* field :
       access->getRHS()->getType()->castAs<MemberPointerType>()->getMostRecentCXXRecordDecl()->fields())
    if (b.ast.hasSameUnqualifiedType(field->getType(), access->getType()))
      candidates->offsets.push_back(offsetOf(field));
  return b.index(candidates->result(), offset, 1);
}

} // namespace

Value* lowerAddress(FunctionBuilder& b, const Expr* wrapped) {
  const auto restoreThis = b.names.bindThisFor(wrapped);
  const Expr* expression = unwrap(wrapped);
  if (expression != wrapped) return lowerAddress(b, expression);
  const QualType type = expression->getType();

  if (const auto* e = dyn_cast<DeclRefExpr>(expression)) {
    b.at(e->getLocation());
    return variableAddress(b, e->getDecl());
  }
  if (const auto* e = dyn_cast<MaterializeTemporaryExpr>(expression))
    return makeTemporary(
        b, type, [&](Value* place) { initialize(b, place, e->getSubExpr()); }, e->getExtendingDecl() != nullptr);
  if (const auto* e = dyn_cast<StringLiteral>(expression); e && e->getCharByteWidth() == 1)
    return b.compute<Text>({}, Scalar::Ptr, b.module.keep(e->getBytes().str()));
  if (const auto* e = dyn_cast<CompoundLiteralExpr>(expression))
    return makeTemporary(b, type, [&](Value* place) { initialize(b, place, e->getInitializer()); }, b.unit.isC());
  if (const auto* e = dyn_cast<CXXTypeidExpr>(expression)) {
    if (e->isTypeOperand()) return typeInfo(b, e->getTypeOperand(b.ast));
    const Expr* operand = e->getExprOperand();
    return e->isPotentiallyEvaluated()
               ? dynamicTypeInfo(b, lowerAddress(b, operand), operand->getType()->getAsCXXRecordDecl())
               : typeInfo(b, operand->getType());
  }
  if (expression->isPRValue() && !isa<MemberExpr>(expression) && !type->isFunctionType())
    return makeTemporary(b, type, [&](Value* place) { initialize(b, place, expression); });
  if (const auto* e = dyn_cast<OpaqueValueExpr>(expression))
    return b.names.placeholders.contains(e) ? b.names.placeholders[e] : lowerAddress(b, e->getSourceExpr());
  if (const auto* e = dyn_cast<CallExpr>(expression)) return lowerCall(b, e, nullptr);
  if (const auto* e = dyn_cast<AbstractConditionalOperator>(expression)) return lowerConditional(b, e, nullptr);
  if (const auto* e = dyn_cast<CastExpr>(expression)) return castPointer(b, lowerAddress(b, e->getSubExpr()), e);
  if (const auto* e = dyn_cast<ArraySubscriptExpr>(expression); e && e->getBase()->getType()->isPointerType()) {
    Value* base = lowerValue(b, e->getBase());
    Value* index = lowerValue(b, e->getIdx());
    checkSubscript(b, e, index);
    return advance(b, base, index, type);
  }
  if (const auto* e = dyn_cast<MemberExpr>(expression)) {
    Value* object = e->isArrow() ? lowerValue(b, e->getBase()) : lowerAddress(b, e->getBase());
    const auto* field = dyn_cast<FieldDecl>(e->getMemberDecl());
    if (!field) return variableAddress(b, e->getMemberDecl());
    b.at(e->getMemberLoc());
    checkForBits(b, object, e);
    Value* place = fieldAddress(b, object, field);
    return field->getType()->isReferenceType() ? b.load(place, Scalar::Ptr) : place;
  }
  if (const auto* e = dyn_cast<UnaryOperator>(expression)) {
    if (e->getOpcode() == UO_Deref) return lowerValue(b, e->getSubExpr());
    if (e->isPrefix()) return lowerIncrement(b, e);
    if (e->getOpcode() == UO_Real || e->getOpcode() == UO_Imag)
      return b.index(lowerAddress(b, e->getSubExpr()), b.size(e->getOpcode() == UO_Imag ? 1 : 0), b.unit.sizeOf(type));
  }
  if (const auto* e = dyn_cast<BinaryOperator>(expression)) {
    if (e->isAssignmentOp()) return lowerAssignment(b, e);
    if (e->isPtrMemOp()) return memberThroughPointer(b, e);
    if (e->isCommaOp()) {
      lowerDiscarded(b, e->getLHS());
      return lowerAddress(b, e->getRHS());
    }
  }
  b.at(expression->getExprLoc());
  return b.unsupported(expression);
}

// People index from `&state.position.x` into the members after it, those of the enclosing structs included.
Value* lowerAddressOf(FunctionBuilder& b, const Expr* operand) {
  Value* place = lowerAddress(b, operand);
  if (!operand->getType()->isRealFloatingType()) return place;
  QualType whole = operand->getType();
  std::int64_t start = 0;
  for (const Expr* part = operand; const auto* member = dyn_cast<MemberExpr>(part->IgnoreParens());) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (!field || field->getType()->isReferenceType()) break;
    start += offsetOf(field);
    whole = recordType(field->getParent());
    part = member->getBase();
  }
  llvm::SmallVector<std::int64_t, 0> offsets;
  listRun(whole, -start, operand->getType(), offsets);
  if (offsets.empty()) return place;
  Adjacent* op = b.create<Adjacent>(place, Type(Scalar::Ptr));
  op->offsets.assign(offsets.begin(), offsets.end());
  return op->result();
}

Value* thisPointer(FunctionBuilder& b) {
  if (b.names.defaultMemberThis) return b.names.defaultMemberThis;
  if (!b.names.capturedThis) return b.names.self;
  Value* field = fieldAddress(b, b.names.self, b.names.capturedThis);
  return b.names.capturedThis->getType()->isPointerType() ? b.load(field, Scalar::Ptr) : field;
}

} // namespace sgc
