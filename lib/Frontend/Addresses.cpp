// Expressions that name an object.
#include "Frontend/Lowering.h"
#include "Frontend/Ranks.h"

#include <clang/AST/RecordLayout.h>
#include <llvm/Support/SaveAndRestore.h>

namespace sgc {
using namespace clang;

namespace {

// Lists the numbers in a constant, if it holds nothing else and they all have one type.
bool listNumbers(const APValue& value, QualType type, QualType& common, std::vector<std::string>& texts) {
  const auto each = [&](const APValue& part, QualType partType) { return listNumbers(part, partType, common, texts); };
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
  if (value.isInt()) {
    texts.push_back(llvm::toString(value.getInt(), 10) + (value.getInt().isUnsigned() ? "U" : ""));
  } else if (value.isFloat() && value.getFloat().isFinite()) {
    std::array<char, 64> digits{};
    value.getFloat().convertToHexString(digits.data(), 0, false, llvm::APFloat::rmNearestTiesToEven);
    texts.emplace_back(digits.data());
  } else {
    return false;
  }
  return true;
}

std::int64_t offsetOf(const FieldDecl* field) {
  const ASTContext& ast = field->getASTContext();
  return ast.toCharUnitsFromBits(static_cast<std::int64_t>(ast.getFieldOffset(field))).getQuantity();
}

// Lists the positive offsets of the scalars in an object at `offset`. Stops, with false, at one that is not a `real`.
bool listRun(QualType type, std::int64_t offset, QualType real, llvm::SmallVectorImpl<std::int64_t>& offsets) {
  const QualType element(type->getBaseElementTypeUnsafe(), 0);
  if (const CXXRecordDecl* record = element->getAsCXXRecordDecl())
    return llvm::all_of(record->fields(), [&](const FieldDecl* field) {
      return listRun(field->getType(), offset + offsetOf(field), real, offsets);
    });
  if (offset <= 0) return true;
  if (element->getCanonicalTypeUnqualified() != real->getCanonicalTypeUnqualified()) return false;
  offsets.push_back(offset);
  return true;
}

} // namespace

Value* Lowering::address(const Expr* wrapped) {
  const llvm::SaveAndRestore memberThis(defaultMemberThis,
                                        isa<CXXDefaultInitExpr>(wrapped) ? objectBeingInitialized : defaultMemberThis);
  const Expr* expression = unwrap(wrapped);
  if (expression != wrapped) return address(expression);
  const QualType type = expression->getType();

  if (const auto* e = dyn_cast<DeclRefExpr>(expression)) {
    at(e->getLocation());
    return variableAddress(e->getDecl());
  }
  if (const auto* e = dyn_cast<MaterializeTemporaryExpr>(expression))
    return temporary(type, [&](Value* place) { initialize(place, e->getSubExpr()); }, e->getExtendingDecl() != nullptr);
  if (const auto* e = dyn_cast<StringLiteral>(expression); e && e->getCharByteWidth() == 1)
    return global(stringLiteral(e->getBytes()), true);
  if (expression->isPRValue()) return temporary(type, [&](Value* place) { initialize(place, expression); });
  if (const auto* e = dyn_cast<OpaqueValueExpr>(expression))
    return placeholders.contains(e) ? placeholders[e] : address(e->getSourceExpr());
  if (const auto* e = dyn_cast<CallExpr>(expression)) return lowerCall(e, nullptr);
  if (const auto* e = dyn_cast<AbstractConditionalOperator>(expression)) return lowerConditional(e, nullptr);
  if (const auto* e = dyn_cast<CastExpr>(expression)) return castPointer(address(e->getSubExpr()), e);
  if (const auto* e = dyn_cast<ArraySubscriptExpr>(expression); e && e->getBase()->getType()->isPointerType()) {
    Value* base = value(e->getBase());
    return b.index(base, value(e->getIdx()), unit.sizeOf(type));
  }
  if (const auto* e = dyn_cast<MemberExpr>(expression)) {
    Value* object = e->isArrow() ? value(e->getBase()) : address(e->getBase());
    const auto* field = dyn_cast<FieldDecl>(e->getMemberDecl());
    if (!field) return variableAddress(e->getMemberDecl());
    at(e->getMemberLoc());
    Value* place = fieldAddress(object, field);
    return field->getType()->isReferenceType() ? b.load(place, Scalar::Ptr) : place;
  }
  if (const auto* e = dyn_cast<UnaryOperator>(expression)) {
    if (e->getOpcode() == UO_Deref) return value(e->getSubExpr());
    if (e->isPrefix()) return increment(e);
    if (e->getOpcode() == UO_Real || e->getOpcode() == UO_Imag)
      return b.index(address(e->getSubExpr()), b.size(e->getOpcode() == UO_Imag ? 1 : 0), unit.sizeOf(type));
  }
  if (const auto* e = dyn_cast<BinaryOperator>(expression)) {
    if (e->isAssignmentOp()) return assign(e);
    if (e->isPtrMemOp()) return memberThroughPointer(e);
    if (e->isCommaOp()) {
      discard(e->getLHS());
      return address(e->getRHS());
    }
  }
  at(expression->getExprLoc());
  return unsupported(llvm::Twine("this expression (") + expression->getStmtClassName() + ")", "write it another way");
}

Value* Lowering::variableAddress(const ValueDecl* named) {
  if (const auto* callee = dyn_cast<FunctionDecl>(named)) return functionAddress(callee);
  QualType type = named->getType();
  Value* place = variables.lookup(named);
  if (const FieldDecl* field = place ? nullptr : captures.lookup(named)) {
    place = fieldAddress(self, field);
    type = field->getType();
  }
  if (place) return type->isReferenceType() ? b.load(place, Scalar::Ptr) : place;
  if (const auto* binding = dyn_cast<BindingDecl>(named)) return address(binding->getBinding());
  if (const auto* variable = dyn_cast<VarDecl>(named)) return globalAddress(variable);
  return unsupported("a use of '" + named->getNameAsString() + "'", "write it another way");
}

Value* Lowering::global(std::string text, bool isConstant) {
  Op* op = b.create(Kind::Global, {}, Type(Scalar::Ptr))->set(Flag::Constant, isConstant);
  op->text = unit.module.keep(std::move(text));
  return op->result();
}

// As a call, the address cannot be moved out of a body, to another thread.
Value* Lowering::threadLocal(const std::string& text) {
  Op* op = b.create(Kind::Opaque, {}, Type(Scalar::Ptr))->set(Flag::Contained);
  op->text = unit.module.keep("address(" + text + ")");
  return op->result();
}

Value* Lowering::globalAddress(const VarDecl* variable) {
  const QualType type = variable->getType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const bool isConstant = type.isConstant(ast);
  if (isConstant && record && record->isEmpty()) return allocate(scopes.back(), 1);
  if (isNameable(variable)) {
    const std::string text = "std::addressof(" + unit.spell.qualifiedName(variable) + ")";
    Value* place =
        variable->getTLSKind() == VarDecl::TLS_None ? global(text, isDeeplyConstant(type, ast)) : threadLocal(text);
    place->name = simpleName(variable);
    return place;
  }
  const Expr* initializer = variable->getAnyInitializer();
  if (isConstant && initializer && initializer->isEvaluatable(ast)) {
    if (Value* table = livesInMemory(type) ? constantTable(variable) : nullptr) return table;
    Value* place = allocate(scopes.front(), type);
    inScope([&] { initialize(place, initializer); }, true);
    return place;
  }
  return unsupported("code that uses the static variable '" + variable->getName() + "'",
                     "pass it as a parameter or, if it is only data, declare it at namespace scope");
}

Value* Lowering::constantTable(const VarDecl* variable) {
  Expr::EvalResult result;
  QualType element;
  std::vector<std::string> numbers;
  if (!variable->getAnyInitializer()->EvaluateAsRValue(result, ast) ||
      !listNumbers(result.Val, variable->getType(), element, numbers) || numbers.empty())
    return nullptr;
  Value* table = global("[] { static const " + unit.spell.type(element) + " table[] = {" + llvm::join(numbers, ", ") +
                            "}; return table; }()",
                        true);
  table->name = simpleName(variable);
  return table;
}

Value* Lowering::functionAddress(const FunctionDecl* callee) {
  Op* op = b.create(Kind::FunctionRef, {}, Type(Scalar::Ptr));
  if (!callee->isVariadic()) op->callee = unit.functionFor(callee);
  if (isNameable(callee)) op->text = unit.module.keep(unit.spell.functionAddress(callee));
  return op->result();
}

Value* Lowering::fieldAddress(Value* object, const FieldDecl* field) {
  if (field->isBitField()) return unsupported("a bit-field", "use an ordinary integer");
  if (field->getParent()->isUnion() && !isLibrary(field)) return unsupported("a union", "use a struct");
  unit.offsetsUsed.insert(field->getParent());
  Value* place = b.field(object, offsetOf(field));
  if (isMarkedConst(field) && holdsReals(field->getType()))
    place =
        b.compute(Kind::DataOnly, place, Scalar::Ptr, unit.sizeOf(field->getType()),
                  unit.module.keep("a value with a derivative reaches the SG_CONST field '" + field->getName().str() +
                                   "'; remove SG_CONST, or store sg::stop_gradient of it"));
  return isMarkedLocal(field) ? b.compute(Kind::Varying, place, Scalar::Ptr) : place;
}

Value* Lowering::baseAddress(Value* object, const CXXRecordDecl* derived, QualType base) {
  const CXXRecordDecl* record = base->getAsCXXRecordDecl();
  unit.offsetsUsed.insert(derived);
  if (!derived->isVirtuallyDerivedFrom(record))
    return b.field(object, ast.getASTRecordLayout(derived).getBaseClassOffset(record).getQuantity());
  const QualType from = recordType(derived);
  if (!isNameable(from)) return unsupported("a virtual base class", "inherit without 'virtual'");
  Op* op = b.create(Kind::Opaque, {}, Type(Scalar::Ptr))->set(Flag::Pure);
  op->refusal = unit.module.keep(Refusal{"cannot differentiate a virtual base class; inherit without 'virtual'"});
  op->text = unit.module.keep("address(static_cast<" + unit.spell.type(base) + "*>(" +
                              handOver(op, object, ast.getPointerType(from)) + "))");
  return op->result();
}

// A pointer to a member is its offset, and may be that of any field of its type.
Value* Lowering::memberThroughPointer(const BinaryOperator* access) {
  Value* object = access->getOpcode() == BO_PtrMemI ? value(access->getLHS()) : address(access->getLHS());
  Value* offset = value(access->getRHS());
  Op* candidates = b.create(Kind::Adjacent, object, Type(Scalar::Ptr));
  for (const FieldDecl* field :
       access->getRHS()->getType()->castAs<MemberPointerType>()->getMostRecentCXXRecordDecl()->fields())
    if (ast.hasSameUnqualifiedType(field->getType(), access->getType())) candidates->numbers.push_back(offsetOf(field));
  return b.index(candidates->result(), offset, 1);
}

// People index from `&state.position.x` into the members after it, those of the enclosing structs included.
Value* Lowering::addressOf(const Expr* operand) {
  Value* place = address(operand);
  if (!operand->getType()->isRealFloatingType()) return place;
  QualType whole = operand->getType();
  std::int64_t start = 0;
  for (const Expr* part = operand; const auto* member = dyn_cast<MemberExpr>(part->IgnoreParens());) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (!field || field->getType()->isReferenceType()) break;
    start += offsetOf(field);
    whole = recordType(cast<CXXRecordDecl>(field->getParent()));
    part = member->getBase();
  }
  llvm::SmallVector<std::int64_t, 0> offsets;
  listRun(whole, -start, operand->getType(), offsets);
  if (offsets.empty()) return place;
  Op* op = b.create(Kind::Adjacent, place, Type(Scalar::Ptr));
  op->numbers = offsets;
  return op->result();
}

Value* Lowering::castPointer(Value* pointer, const CastExpr* cast) {
  const auto target = [&](const Expr* e) { return cast->isGLValue() ? e->getType() : e->getType()->getPointeeType(); };
  const QualType from = target(cast->getSubExpr()), to = target(cast);
  const CastKind kind = cast->getCastKind();
  if (kind == CK_DerivedToBase || kind == CK_UncheckedDerivedToBase || kind == CK_BaseToDerived) {
    const bool isDownward = kind == CK_BaseToDerived;
    const auto walkBases = [&](Value* object) {
      const CXXRecordDecl* derived = (isDownward ? to : from)->getAsCXXRecordDecl();
      for (const CXXBaseSpecifier* base : cast->path()) {
        const CXXRecordDecl* record = base->getType()->getAsCXXRecordDecl();
        if (isDownward)
          object = b.field(object, -ast.getASTRecordLayout(derived).getBaseClassOffset(record).getQuantity());
        else object = baseAddress(object, derived, base->getType());
        derived = record;
      }
      return object;
    };
    if (cast->isGLValue() || kind == CK_UncheckedDerivedToBase) return walkBases(pointer);
    Value* null = b.zero(Scalar::Ptr);
    return choose(b.binary(Kind::Ne, pointer, null),
                  [&](bool isObject) { return isObject ? walkBases(pointer) : null; });
  }
  if (kind == CK_Dynamic) return unsupported("dynamic_cast", "move it into a function that is given only data");
  if (to->isVoidType() && !from->isIncompleteType())
    erasedSizes[pointer] = std::max(erasedSizes.lookup(pointer), unit.sizeOf(from));
  if (kind == CK_NoOp || to->isVoidType() || to->isFunctionType() || (from->isVoidType() && (!decl || isLibrary(decl))))
    return pointer;
  if (ast.hasSimilarType(ast.getBaseElementType(from), ast.getBaseElementType(to))) return pointer;
  at(cast->getExprLoc());
  return b.compute(Kind::DataOnly, pointer, Scalar::Ptr, 0,
                   "this cast reads the bits of a value that has a derivative; use arithmetic on its own type instead");
}

Value* Lowering::thisPointer() {
  if (defaultMemberThis) return defaultMemberThis;
  if (!capturedThis) return self;
  Value* field = fieldAddress(self, capturedThis);
  return capturedThis->getType()->isPointerType() ? b.load(field, Scalar::Ptr) : field;
}

} // namespace sgc
