#include "Frontend/Lowering/Unions.h"

#include "Ops/Unions.h"

#include <clang/AST/Attr.h>

namespace sgc {
using namespace clang;

namespace {

constexpr std::int64_t largestUntyped = 4096;

bool isRawStorage(const FieldDecl* field) {
  const ASTContext& ast = field->getASTContext();
  const QualType element = ast.getBaseElementType(field->getType());
  return field->getType()->isConstantArrayType() && (element->isCharType() || element->isStdByteType()) &&
         ast.getTypeSize(field->getType()) >= 32 &&
         (field->hasAttr<AlignedAttr>() || (field->getParent()->isUnion() && isStandard(field)));
}

// What may be in its bytes. Raw storage is taken to hold doubles, and the check reports it if it holds other reals.
struct Contents {
  bool hasFloats = false, hasDoubles = false, hasPointers = false, hasIntegers = false;

  explicit Contents(QualType whole) {
    anyType(whole, [&](QualType type, Types& next) {
      if (const auto* complex = type->getAs<ComplexType>()) next.push_back(complex->getElementType());
      hasIntegers |= type->isIntegralOrEnumerationType();
      if (const RecordDecl* record = type->getAsRecordDecl()) {
        next.append(memberTypes(record, true));
        if (llvm::any_of(record->fields(), isRawStorage)) hasDoubles = hasPointers = true;
      }
      (type->isSpecificBuiltinType(BuiltinType::Float) ? hasFloats : hasDoubles) |= type->isRealFloatingType();
      hasPointers |= type->isPointerType() || type->isReferenceType() || type->isMemberFunctionPointerType();
      return false;
    });
  }
};

bool isEmpty(const FieldDecl* field) {
  const CXXRecordDecl* member = field->getType()->getAsCXXRecordDecl();
  return member && member->isEmpty();
}

// Such as glm's `union { T x, r, s; }`.
bool namesOneNumber(const RecordDecl* record) {
  return llvm::all_of(record->fields(), [&](const FieldDecl* each) {
    return each->getType()->isArithmeticType() && !each->isBitField() &&
           record->getASTContext().hasSameType(each->getType(), record->field_begin()->getType());
  });
}

// An index may then move to any of the object's scalars.
Value* anywhereIn(FunctionBuilder& b, Value* object, std::int64_t size, std::int64_t step) {
  if (size <= step) return object;
  if (size > largestUntyped)
    return b.unsupported("a union or raw storage of more than " + llvm::Twine(largestUntyped) + " bytes",
                         "hold the large member by a pointer");
  Adjacent* op = b.create<Adjacent>(object, Type(Scalar::Ptr));
  for (std::int64_t offset = step; offset + step <= size; offset += step) op->offsets.push_back(offset);
  return op->result();
}

// Each word is copied as all that it may be, so that its cotangent or its shadow goes along.
llvm::SmallVector<Type, 2> kindsOfWord(FunctionBuilder& b, const RecordDecl* record) {
  const std::int64_t size = b.ast.getTypeSizeInChars(recordType(record)).getQuantity();
  const Contents contents(recordType(record));
  llvm::SmallVector<Type, 2> kinds;
  if (contents.hasDoubles || contents.hasFloats) {
    if (size % 4 != 0)
      b.unsupported("a copy of a packed union or of raw storage", "give it a size that is a multiple of eight");
    kinds.push_back(contents.hasDoubles && size % 8 == 0 ? Scalar::F64 : Scalar::F32);
  }
  if (contents.hasPointers && size % 8 == 0) kinds.push_back(Scalar::Ptr);
  if (kinds.empty()) kinds.push_back(Scalar::U8);
  return kinds;
}

// Whether an integer or an enumeration beside it can say which member is in use.
bool hasTag(const Expr* access) {
  const auto* member = dyn_cast<MemberExpr>(access->IgnoreParenImpCasts());
  const auto* field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  return field && llvm::any_of(field->getParent()->fields(),
                               [](const FieldDecl* each) { return each->getType()->isIntegralOrEnumerationType(); });
}

} // namespace

bool isUntyped(const RecordDecl* record) {
  return llvm::any_of(record->fields(), isRawStorage) ||
         (record->isUnion() && llvm::count_if(record->fields(), std::not_fn(isEmpty)) > 1 && !namesOneNumber(record));
}

void copyUntyped(FunctionBuilder& b, Value* to, Value* from, const RecordDecl* record) {
  const std::int64_t size = b.ast.getTypeSizeInChars(recordType(record)).getQuantity();
  for (const Type type : kindsOfWord(b, record)) {
    const auto whole = [&](Value* object) {
      return type.isInteger() ? object : anywhereIn(b, object, size, type.size());
    };
    Value *target = whole(to), *source = from ? whole(from) : nullptr;
    b.forEachElement(b.size(size / type.size()), [&](Value* k) {
      Value* word =
          from ? b.create<Load>(b.index(source, k, type.size()), type, false, false, true)->result() : b.zero(type);
      b.create<Store>({b.index(target, k, type.size()), word}, {}, false, false, true);
    });
  }
}

void clearUntyped(FunctionBuilder& b, Value* place, const RecordDecl* record) {
  copyUntyped(b, place, nullptr, record);
}

// An array and a struct beside it may be two views of the same reals.
Value* unionMember(FunctionBuilder& b, Value* object, const FieldDecl* field) {
  if (isStandard(field) || namesOneNumber(field->getParent())) return object;
  b.preferNative();
  const bool hasArray = field->getType()->isArrayType() || hasPart(field->getType(), [](QualType part) {
                          const RecordDecl* record = part->getAsRecordDecl();
                          return record && llvm::any_of(record->fields(), [](const FieldDecl* each) {
                                   return each->getType()->isArrayType();
                                 });
                        });
  if (!hasArray || !mayCarryDerivative(field->getType())) return object;
  return anywhereIn(b, object, b.unit.sizeOf(field->getType()), Contents(field->getType()).hasFloats ? 4 : 8);
}

void checkForBits(FunctionBuilder& b, Value* object, const MemberExpr* member) {
  const RecordDecl* record = cast<FieldDecl>(member->getMemberDecl())->getParent();
  if (!record->isUnion() || isStandard(record) || member->getType()->isPointerType()) return;
  const Contents all(recordType(record)), own(member->getType());
  const std::int64_t bytes = b.unit.sizeOf(recordType(record));
  if (hasTag(member->getBase())) {
    if ((all.hasFloats || all.hasDoubles) && own.hasIntegers) b.create<TaggedUnion>(object, {}, bytes);
  } else if (member != b.names.assignmentTarget &&
             ((all.hasFloats && !own.hasFloats) || (all.hasDoubles && !own.hasDoubles))) {
    b.create<RequireData>(object, {}, bytes,
                          "this may read the bits of a value that has a derivative; use arithmetic, or keep the union "
                          "in a struct beside a tag that says which member is in use");
  }
}

} // namespace sgc
