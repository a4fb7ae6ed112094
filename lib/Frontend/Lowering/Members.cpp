#include "Frontend/Lowering/Members.h"

#include "Frontend/Lowering/NativeCalls.h"

#include <clang/AST/RecordLayout.h>

namespace sgc {
using namespace clang;

Value* fieldAddress(FunctionBuilder& b, Value* object, const FieldDecl* field) {
  if (field->isBitField()) return b.unsupported("a bit-field", "use an ordinary integer");
  if (field->getParent()->isUnion() && !isLibrary(field)) return b.unsupported("a union", "use a struct");
  b.unit.offsetsUsed.insert(field->getParent());
  Value* place = b.field(object, offsetOf(field));
  if (isMarkedConst(field) && holdsReals(field->getType()))
    place = b.compute<DataOnly>(place, Scalar::Ptr, b.unit.sizeOf(field->getType()),
                                b.module.keep("a value with a derivative reaches the SG_CONST field '" +
                                              field->getName().str() +
                                              "'; remove SG_CONST, or store sg::stop_gradient of it"));
  return isMarkedLocal(field) ? b.compute<Varying>(place, Scalar::Ptr) : place;
}

Value* baseAddress(FunctionBuilder& b, Value* object, const CXXRecordDecl* derived, QualType base) {
  const CXXRecordDecl* record = base->getAsCXXRecordDecl();
  b.unit.offsetsUsed.insert(derived);
  if (!derived->isVirtuallyDerivedFrom(record))
    return b.field(object, b.ast.getASTRecordLayout(derived).getBaseClassOffset(record).getQuantity());
  const QualType from = recordType(derived);
  if (!isNameable(from)) return b.unsupported("a virtual base class", "inherit without 'virtual'");
  NativeCall* op = b.create<NativeCall>({}, Type(Scalar::Ptr));
  op->known.pure = true;
  op->refusal = b.module.keep(Refusal{"cannot differentiate a virtual base class; inherit without 'virtual'"});
  op->code = b.module.keep("address(static_cast<" + b.unit.spell.type(base) + "*>(" +
                           passNatively(b, op, object, b.ast.getPointerType(from)) + "))");
  return op->result();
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
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record) return visit(b.typeOf(type), objects);
  if (record->isEmpty()) return;
  const auto isEmpty = [](const FieldDecl* field) {
    const CXXRecordDecl* member = field->getType()->getAsCXXRecordDecl();
    return member && member->isEmpty();
  };
  if (record->isUnion() && llvm::count_if(record->fields(), std::not_fn(isEmpty)) > 1)
    return asArrayOf(b.ast.UnsignedCharTy);
  for (const CXXBaseSpecifier& base : record->bases())
    descend(base.getType(), [&](Value* object) { return baseAddress(b, object, record, base.getType()); });
  for (const FieldDecl* field : record->fields()) {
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
