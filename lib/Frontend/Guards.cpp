// What is destroyed when an exception passes. Each object gets a guard here, and Transforms/Unwinding.cpp removes those
// that are not needed.
#include "Frontend/Lowering.h"

#include <clang/AST/DeclTemplate.h>

namespace sgc {
using namespace clang;

namespace {

bool hasOwnDestructor(const CXXRecordDecl* record) {
  return record->getDestructor() && record->getDestructor()->isUserProvided();
}

bool runsUsersCode(QualType part) {
  const CXXRecordDecl* record = part->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return false;
  if (!isStandardClass(part, "unique_ptr")) return !isLibrary(record) && hasOwnDestructor(record);
  const QualType deleter = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs()[1].getAsType();
  return !isStandardClass(deleter, "default_delete");
}

} // namespace

void Lowering::lowerDestruction(QualType type) {
  Value* object = unit.module.addArgument(function->body, Scalar::Ptr, "object");
  inScope([&] { destroy(object, type); });
}

// Members are guarded one by one where possible, so that a string does not keep the vector beside it in memory.
void Lowering::guard(Value* object, QualType type, Values& guards, Value* exists) {
  if (!type.isDestructedType()) return;
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record && isTransparent(record) && !hasOwnDestructor(record) && !record->isDynamicClass())
    return guardMembers(object, record, guards, exists);
  Op* op = b.create(Kind::Guard, object, Type(Scalar::Ptr), unit.sizeOf(type));
  if (exists) op->operands.push_back(exists);
  op->set(Flag::Contained, isSealed(type))->set(Flag::FreesOnly, !hasPart(type, runsUsersCode));
  op->callee = unit.destructorOf(type);
  guards.push_back(op->result());
}

void Lowering::guardMembers(Value* object, const CXXRecordDecl* record, Values& guards, Value* exists) {
  for (const CXXBaseSpecifier& base : record->bases())
    guard(baseAddress(object, record, base.getType()), base.getType(), guards, exists);
  for (const FieldDecl* field : record->fields())
    if (field->getType().isDestructedType()) guard(fieldAddress(object, field), field->getType(), guards, exists);
}

// The guarded object is a pointer to the array and the number of elements that are complete.
void Lowering::constructEach(Value* first, Value* count, QualType type, llvm::function_ref<void(Value*, Value*)> make) {
  const std::int64_t stride = unit.sizeOf(type);
  if (!type.isDestructedType()) return forEachElement(count, [&](Value* k) { make(b.index(first, k, stride), k); });

  Function* undo = unit.module.addFunction("destroy_elements");
  Builder in(unit.module, undo->body);
  Value* given = unit.module.addArgument(undo->body, Scalar::Ptr, "progress");
  Value* array = in.load(given, Scalar::Ptr);
  in.within(in.createFor(in.load(in.field(given, 8), Scalar::U64))->body(), [&] {
    Value* position = in.sub(in.sub(in.block->parent->operands[0], in.block->arguments[0]), in.size(1));
    in.create(Kind::Call, in.index(array, position, stride))->callee = unit.destructorOf(type);
  });

  Value* progress = allocate(scopes.back(), 16);
  b.store(progress, first);
  b.store(b.field(progress, 8), b.size(0));
  Op* op = b.create(Kind::Guard, progress, Type(Scalar::Ptr), 16)->set(Flag::FreesOnly, !hasPart(type, runsUsersCode));
  op->callee = undo;
  forEachElement(count, [&](Value* k) {
    make(b.index(first, k, stride), k);
    b.store(b.field(progress, 8), b.add(k, b.size(1)));
  });
  dismiss(op->result());
}

void Lowering::dismiss(ArrayRef<Value*> guards) {
  for (Value* each : llvm::reverse(guards)) b.create(Kind::Dismiss, each);
}

// The heap memory that is still in use now belongs to a result, which native code will destroy.
void Lowering::stopTracking() {
  Op* op = b.create(Kind::Opaque, {})->set(Flag::Tracked)->set(Flag::Contained)->set(Flag::Repeatable);
  op->text = "tape.tracked.forget()";
}

} // namespace sgc
