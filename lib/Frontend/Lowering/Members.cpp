#include "Frontend/Lowering/Members.h"

#include "Frontend/Lowering/Dispatch.h"
#include "Frontend/Lowering/Unions.h"

#include <clang/AST/RecordLayout.h>

namespace sgc {
using namespace clang;

namespace {

// A gradient has no place for what the runtime cannot take apart, and a pullback's copy of a parameter has only the
// memory which that owns.
bool isDataInParameter(const FieldDecl* field) {
  const QualType type = field->getType();
  const RecordDecl* owner = field->getParent();
  if (simpleName(field).empty()) return false;
  if (mayCarryDerivative(type))
    return !isMarkedConst(field) && !isLibrary(field) && !type->isReferenceType() && !holdsReals(type) &&
           !holdsMapOfReals(type);
  const bool isInTuple = isStandard(owner) && llvm::is_contained({"pair", "_Head_base"}, simpleName(owner));
  return (!isLibrary(field) || isInTuple) && refersElsewhere(type);
}

} // namespace

Value* fieldAddress(FunctionBuilder& b, Value* object, const FieldDecl* field) {
  if (field->isBitField()) return b.unsupported("a bit-field", "use an ordinary integer");
  if (field->getParent()->isUnion()) object = unionMember(b, object, field);
  b.unit.offsetsUsed.insert(field->getParent());
  Value* place = b.field(object, offsetOf(field));
  const QualType type = field->getType();
  if (isDataInParameter(field))
    place = b.compute<DataOnly>(place, Scalar::Ptr, b.unit.sizeOf(type->isReferenceType() ? b.ast.VoidPtrTy : type));
  if (isMarkedConst(field) && mayCarryDerivative(type))
    place = b.compute<DataOnly>(place, Scalar::Ptr, b.unit.sizeOf(field->getType()),
                                b.module.keep("a value with a derivative reaches the SG_CONST field '" +
                                              field->getName().str() +
                                              "'; remove SG_CONST, or store sg::stop_gradient of it"));
  return isMarkedLocal(field) ? b.compute<Varying>(place, Scalar::Ptr) : place;
}

Value* baseAddress(FunctionBuilder& b, Value* object, const CXXRecordDecl* derived, QualType base) {
  const CXXRecordDecl* record = base->getAsCXXRecordDecl();
  b.unit.offsetsUsed.insert(derived);
  const bool isDirect = llvm::any_of(derived->bases(), [&](const CXXBaseSpecifier& each) {
    return !each.isVirtual() && b.ast.hasSameUnqualifiedType(each.getType(), base);
  });
  if (!isDirect) return virtualBaseAddress(b, object, derived, record);
  return b.field(object, b.ast.getASTRecordLayout(derived).getBaseClassOffset(record).getQuantity());
}

void forEachScalar(FunctionBuilder& b, QualType type, const Values& objects,
                   llvm::function_ref<void(Type, const Values&)> visit) {
  const auto descend = [&](QualType part, llvm::function_ref<Value*(Value*)> locate) {
    forEachScalar(b, part, llvm::to_vector<4>(llvm::map_range(objects, locate)), visit);
  };
  const auto asArrayOf = [&](QualType element) {
    const std::int64_t stride = b.unit.sizeOf(element);
    b.forEachElement(b.size(b.ast.getTypeSizeInChars(type).getQuantity() / stride),
                     [&](Value* k) { descend(element, [&](Value* object) { return b.index(object, k, stride); }); });
  };
  if (const ArrayType* array = b.ast.getAsArrayType(type)) return asArrayOf(array->getElementType());
  if (const auto* complex = type->getAs<ComplexType>()) return asArrayOf(complex->getElementType());
  if (type->isMemberFunctionPointerType()) {
    descend(b.ast.VoidPtrTy, [&](Value* object) { return object; });
    return descend(b.ast.LongTy, [&](Value* object) { return b.field(object, 8); });
  }
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record) return visit(b.typeOf(type), objects);
  if (isUntyped(record))
    return objects.size() == 1 ? clearUntyped(b, objects[0], record) : copyUntyped(b, objects[0], objects[1], record);
  // A virtual base is never copied trivially, and only the complete object knows where to clear it.
  for (const CXXBaseSpecifier& base : basesOf(record))
    if (!base.isVirtual())
      descend(base.getType(),
              [&](Value* object) { return baseAddress(b, object, cast<CXXRecordDecl>(record), base.getType()); });
  for (const FieldDecl* field : record->fields()) {
    if (field->getType()->isIncompleteArrayType()) continue;
    if (!field->isBitField()) {
      descend(field->getType(), [&](Value* object) { return fieldAddress(b, object, field); });
      continue;
    }
    const auto firstBit = static_cast<std::int64_t>(b.ast.getFieldOffset(field));
    const std::int64_t end = firstBit + field->getBitWidth()->EvaluateKnownConstInt(b.ast).getExtValue();
    for (std::int64_t byte = firstBit / 8; byte * 8 < end; ++byte)
      descend(b.ast.UnsignedCharTy, [&](Value* object) { return b.field(object, byte); });
  }
}

void copyTrivially(FunctionBuilder& b, Value* to, Value* from, QualType type) {
  forEachScalar(b, type, {to, from},
                [&](Type scalar, const Values& places) { b.store(places[0], b.load(places[1], scalar)); });
}

void fillWithZeros(FunctionBuilder& b, Value* place, QualType type) {
  forEachScalar(b, type, {place}, [&](Type scalar, const Values& places) { b.store(places[0], b.zero(scalar)); });
}

} // namespace sgc
