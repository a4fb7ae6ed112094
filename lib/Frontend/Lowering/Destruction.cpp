#include "Frontend/Lowering/Destruction.h"

#include "Frontend/Lowering/Calls.h"
#include "Frontend/Lowering/Members.h"

namespace sgc {
using namespace clang;

namespace {

bool hasOwnDestructor(const CXXRecordDecl* record) {
  return record->getDestructor() && record->getDestructor()->isUserProvided();
}

bool runsUsersCode(QualType part) {
  const CXXRecordDecl* record = part->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return !part->isScalarType() && !part->isReferenceType();
  if (record->isDynamicClass() || isNativeClass(part)) return mayCarryDerivative(part);
  if (!isStandardClass(part, "unique_ptr")) return !isLibrary(record) && hasOwnDestructor(record);
  const QualType deleter = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs()[1].getAsType();
  return !isStandardClass(deleter, "default_delete");
}

Function* destructorOf(Unit& unit, QualType type, std::optional<DynamicType> base = {}) {
  Function*& function = unit.destructors[{type.getCanonicalType().getTypePtr(), base}];
  if (function) return function;
  function = unit.module.addFunction(
      "destroy_" + simpleName(type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl()).ltrim('_').str());
  return synthesize(unit, function, [&](FunctionBuilder& b) {
    destroy(b, b.module.addArgument(b.block, Scalar::Ptr, "object"), type, base);
    return nullptr;
  });
}

} // namespace

void destroy(FunctionBuilder& b, Value* object, QualType type, std::optional<DynamicType> base) {
  if (!type.isDestructedType()) return;
  if (const ConstantArrayType* array = b.ast.getAsConstantArrayType(type)) {
    const QualType element = array->getElementType();
    b.forEachElement(b.size(array->getSExtSize()), [&](Value* k) {
      destroy(b, b.index(object, b.sub(b.size(array->getSExtSize() - 1), k), b.unit.sizeOf(element)), element);
    });
    return;
  }
  CXXDestructorDecl* destructor = b.unit.sema.LookupDestructor(type->getAsCXXRecordDecl());
  b.unit.requireDefinition(destructor);
  emitCall(b, {.callee = destructor, .self = object, .resultType = b.ast.VoidTy, .base = base});
}

void destroyAtEndOf(FunctionBuilder& b, Scope& scope, Value* object, QualType type, Value* unless) {
  if (!type.isDestructedType()) return;
  Value* exists = b.block == scope.block ? nullptr : b.scopes.makeFlag("", &scope);
  if (exists) b.store(exists, b.boolean(true));
  Values guards;
  b.scopes.beforeStatementIn(scope.block, [&] { addGuard(b, object, type, guards, exists); });
  scope.cleanups.emplace_back([=, &b] {
    dismissGuards(b, guards);
    Value* needed = exists ? b.load(exists, Scalar::Bool) : b.boolean(true);
    if (unless) needed = b.both(needed, b.invert(b.load(unless, Scalar::Bool)));
    b.onlyIf(needed, [&] { destroy(b, object, type); });
  });
}

// Members are guarded one by one where possible, so that a string does not keep the vector beside it in memory.
void addGuard(FunctionBuilder& b, Value* object, QualType type, Values& guards, Value* exists,
              std::optional<DynamicType> base) {
  if (!type.isDestructedType()) return;
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record && isPlainClass(record) && !hasOwnDestructor(record) && !record->isDynamicClass())
    return guardMembers(b, object, record, guards, exists);
  Guard* op = b.create<Guard>(object, Type(Scalar::Ptr), b.unit.sizeOf(type));
  if (exists) op->operands.push_back(exists);
  op->isNative = isNativeClass(type);
  op->freesOnly = !hasPart(type, runsUsersCode);
  op->destructor = destructorOf(b.unit, type, base);
  guards.push_back(op->result());
}

void guardMembers(FunctionBuilder& b, Value* object, const CXXRecordDecl* record, Values& guards, Value* exists) {
  for (const CXXBaseSpecifier& base : record->bases())
    addGuard(b, baseAddress(b, object, record, base.getType()), base.getType(), guards, exists,
             DynamicType::of(record).ofBase(base));
  for (const FieldDecl* field : record->fields())
    if (field->getType().isDestructedType())
      addGuard(b, fieldAddress(b, object, field), field->getType(), guards, exists);
}

void dismissGuards(FunctionBuilder& b, ArrayRef<Value*> guards) {
  for (Value* each : llvm::reverse(guards)) b.create<Dismiss>(each);
}

// The guarded object is a pointer to the array and the number of elements that are complete.
void constructEach(FunctionBuilder& b, Value* first, Value* count, QualType type,
                   llvm::function_ref<void(Value*, Value*)> make) {
  const std::int64_t stride = b.unit.sizeOf(type);
  if (!type.isDestructedType()) return b.forEachElement(count, [&](Value* k) { make(b.index(first, k, stride), k); });

  Function* undo = b.module.addFunction("destroy_elements");
  Builder in(b.module, undo->body);
  Value* given = b.module.addArgument(undo->body, Scalar::Ptr, "progress");
  Value* array = in.load(given, Scalar::Ptr);
  in.within(in.createFor(in.load(in.field(given, 8), Scalar::U64))->body(), [&] {
    Value* position = in.sub(in.sub(in.block->parent->operands[0], in.block->arguments[0]), in.size(1));
    in.create<Call>(in.index(array, position, stride))->callee = destructorOf(b.unit, type);
  });

  Value* progress = b.scopes.allocate(16);
  b.store(progress, first);
  b.store(b.field(progress, 8), b.size(0));
  Guard* op = b.create<Guard>(progress, Type(Scalar::Ptr), 16);
  op->freesOnly = !hasPart(type, runsUsersCode);
  op->destructor = undo;
  b.forEachElement(count, [&](Value* k) {
    make(b.index(first, k, stride), k);
    b.store(b.field(progress, 8), b.add(k, b.size(1)));
  });
  dismissGuards(b, op->result());
}

} // namespace sgc
