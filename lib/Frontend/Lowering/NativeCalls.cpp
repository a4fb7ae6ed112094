#include "Frontend/Lowering/NativeCalls.h"

#include "Frontend/AST/CallEffects.h"
#include "Frontend/AST/EffectTable.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Initialization.h"

namespace sgc {
using namespace clang;

namespace {

constexpr std::int64_t anySize = std::int64_t{1} << 40;

bool canBeCopied(QualType type, Sema& sema) {
  CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const CXXConstructorDecl* constructor = record ? sema.LookupCopyingConstructor(record, Qualifiers::Const) : nullptr;
  return !record || (constructor && !constructor->isDeleted());
}

// Whether a copy is as good as the original, and lets the copy take derivatives later.
bool isWorthCopying(QualType type, const ASTContext& ast) {
  if (!holdsReals(type) || isView(type)) return false;
  if (type.isTriviallyCopyableType(ast) || isShardedContainer(type)) return true;
  if (isStandardClass(type, "vector")) return isWorthCopying(firstTemplateArgument(type), ast);
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && (record->isAggregate() || isStandard(record)) && record->hasSimpleCopyConstructor();
}

std::string refusalFor(const FunctionDecl* callee, bool isVirtual) {
  if (!callee)
    return "cannot differentiate a call through a function pointer that is chosen at run time; call each function by "
           "name";
  const CXXRecordDecl* owner = ownerOf(callee);
  const std::string name =
      "'" + (owner && simpleName(callee).empty() ? owner : cast<NamedDecl>(callee))->getQualifiedNameAsString() + "'";
  if (isVirtual)
    return "cannot differentiate the virtual call of " + name + "; use a template or a switch, or mark it final";
  if (isListed(callee, Listed::HandlesBytes))
    return name + " reads or writes the bits of a value that has a derivative; use assignment or std::copy instead";
  if (owner && owner->isDynamicClass() && !isLibrary(callee))
    return name + " has virtual functions, so it cannot hold a value with a derivative; use a template instead";
  const std::string wayOut =
      "give it an SG_PULLBACK_OF rule through a function of your own, or pass it sg::stop_gradient of the value";
  if (isLibrary(callee)) return name + " has no derivative, but is given a value with one; " + wayOut;
  return name + " has no visible body, but is given a value with a derivative; define it in a header, or give it an "
                "SG_PULLBACK_OF rule";
}

CallTraits traitsOfCall(const CallSite& call) {
  const FunctionDecl* callee = call.callee;
  const auto* constructor = dyn_cast<CXXConstructorDecl>(callee);
  const QualType made = constructor ? constructor->getFunctionObjectParameterType() : call.resultType;
  return {.pure = isPure(callee),
          .contained = touchesOnlyArguments(callee) || isObserver(callee),
          .repeatable = isRepeatable(callee),
          .observer = isObserver(callee),
          .threadSafe = isThreadSafe(callee),
          .noReturn = callee->isNoReturn(),
          .collective = isCollectiveOperation(callee),
          .varies = isVaryingSource(callee),
          .constructs = (constructor || call.destination) && canBeRestored(made, callee->getASTContext()),
          .destroys = isa<CXXDestructorDecl>(callee),
          .borrows = isRuntime(callee) && simpleName(callee) == "borrow",
          .shares = constructor && constructor->isCopyConstructor() && isRuntimeClass(made, "Storage")};
}

std::string nativeCallText(FunctionBuilder& b, const CallSite& call, NativeCall* op) {
  const FunctionDecl* callee = call.callee;
  std::string target, result;
  if (!callee) {
    const QualType signature = b.ast.getFunctionType(call.resultType, call.types, {});
    target = passNatively(b, op, call.pointer, b.ast.getPointerType(signature));
  }
  if (call.destination)
    result = passNatively(b, op, call.destination, b.ast.getPointerType(call.resultType.getUnqualifiedType()));
  if (call.self) {
    const auto* method = cast<CXXMethodDecl>(callee);
    const std::string object = passNatively(b, op, call.self, method->getThisType());
    if (isa<CXXDestructorDecl>(callee)) return "std::destroy_at(" + object + ")";
    const std::string type = b.unit.spell.type(recordType(method->getParent()));
    if (isa<CXXConstructorDecl>(callee)) target = "::new (address(" + object + ")) " + type;
    else
      target = (method->getRefQualifier() == RQ_RValue ? "std::move(*" + object + ")." : object + "->") +
               (method->isVirtual() && !call.isVirtual ? type + "::" : "") + b.unit.spell.callee(callee);
  } else if (callee) {
    target = b.unit.spell.callee(callee);
  }
  llvm::SmallVector<std::string> arguments;
  for (const auto [argument, type] : llvm::zip(call.arguments, call.types))
    arguments.push_back(passNatively(b, op, argument, type));
  std::string text = target + "(" + llvm::join(arguments, ", ") + ")";
  if (call.destination)
    return "::new (address(" + result + ")) " + b.unit.spell.type(call.resultType.getUnqualifiedType()) + "(" + text +
           ")";
  if (call.resultType->isReferenceType()) return "address_of(" + text + ")";
  return call.resultType->isPointerType() ? "address(" + text + ")" : text;
}

Value* emitNativeCall(FunctionBuilder& b, const CallSite& call, const Refusal* refusal) {
  const FunctionDecl* callee = call.callee;
  const bool givesScalar = !call.resultType->isVoidType() && !call.destination;
  const Type resultType = givesScalar ? b.typeOf(call.resultType) : Type();
  NativeCall* op = b.create<NativeCall>({}, givesScalar ? ArrayRef(resultType) : ArrayRef<Type>());
  op->refusal = refusal ? refusal : b.module.keep(Refusal{b.module.keep(refusalFor(callee, call.isVirtual))});
  op->indirect = !callee;
  op->castsDown = !callee || b.unit.facts.mayCastDown(callee);
  if (callee && !refusal) op->known = traitsOfCall(call);
  op->known.adopts = mayAdopt(callee);
  op->code = b.module.keep(nativeCallText(b, call, op));
  if (!givesScalar) return nullptr;
  op->callee = callee ? simpleName(callee).trim('_') : "";
  b.unit.sourceTypes.tagPassed(op->result(), call.resultType);
  return op->known.varies ? b.compute<Varying>(op->result(), resultType) : op->result();
}

} // namespace

std::string passNatively(FunctionBuilder& b, NativeCall* op, Value* operand, QualType type) {
  const std::string placeholder = "$" + std::to_string(op->operands.size());
  const QualType object = livesInMemory(type) ? type.getUnqualifiedType() : type->getPointeeType();
  std::int64_t bytes = object.isNull() || object->isFunctionType() ? 0 : b.unit.sizeOf(object);
  if (bytes != 0 && object->isIncompleteType())
    bytes = b.erasedSizes.contains(operand) ? b.erasedSizes[operand] : anySize;
  const bool isConstant = bytes != 0 && object.isConstant(b.ast), isObserved = op->known.observer;
  // An observer gets a copy, so that the object may go on holding derivatives.
  const bool isCopied = isObserved && livesInMemory(type) && canBeCopied(object, b.unit.sema);
  // Even a constant handle may write what it refers to.
  const bool isInert = isConstant && isNativeClass(object) && !hidesPointer(object, true);
  if (isCopied || isInert || (isConstant && isObserved)) bytes = 0;
  op->operands.push_back(operand);
  Argument& argument = op->arguments.emplace_back(Argument{.bytes = bytes, .readOnly = isConstant});
  argument.isRuntimeValue = !object.isNull() && isRuntimeValue(object);
  if (argument.isRuntimeValue) argument.type = b.module.keep(b.unit.spell.type(object.getUnqualifiedType()));

  if (type->isNullPtrType()) return "nullptr";
  if (type->isMemberPointerType()) return "std::bit_cast<" + b.unit.spell.type(type) + ">(" + placeholder + ")";
  if (object.isNull()) return "static_cast<" + b.unit.spell.type(type.getUnqualifiedType()) + ">(" + placeholder + ")";
  std::string pointer = "as<" + b.unit.spell.type(object) + ">(" + placeholder + ")";
  if (type->isPointerType()) return pointer;
  return type->isLValueReferenceType() || isCopied ? "*" + pointer : "std::move(*" + pointer + ")";
}

Value* callNatively(FunctionBuilder& b, const CallSite& call, const Refusal* refusal) {
  const FunctionDecl* callee = call.callee;
  const bool givesScalar = !call.resultType->isVoidType() && !call.destination;
  const Type resultType = givesScalar ? b.typeOf(call.resultType) : Type();
  const bool stops = callee && isRuntime(callee) && simpleName(callee) == "stop_gradient";
  if ((callee && !isNameable(callee)) || (stops && isView(call.resultType))) {
    Value* standIn =
        stops ? b.unsupported("stop_gradient of a pointer or span", "apply it to each element", resultType)
              : b.unsupported(
                    "this call of '" + callee->getQualifiedNameAsString() +
                        "', which has no derivative and involves a lambda, a local type, a private member or the "
                        "insides of a library class",
                    "keep lambdas in 'auto' variables or template parameters, and declare types at namespace scope",
                    resultType);
    return givesScalar ? standIn : nullptr;
  }
  if (!call.destination || !isWorthCopying(call.resultType, b.ast)) return emitNativeCall(b, call, refusal);
  b.scopes.inFullExpression([&] {
    CallSite direct = call;
    makeTemporary(b, call.resultType, [&](Value* place) {
      direct.destination = place;
      emitNativeCall(b, direct, refusal);
    });
    copyConstruct(b, call.destination, direct.destination, call.resultType);
  });
  return nullptr;
}

void lowerThrow(FunctionBuilder& b, const CXXThrowExpr* expression) {
  const Expr* thrown = expression->getSubExpr();
  if (thrown && !isNameable(thrown->getType())) {
    b.unsupported("throwing a local type", "declare the type at namespace scope");
    return;
  }
  Value* object = thrown ? lowerValueOrAddress(b, thrown) : nullptr;
  b.at(expression->getThrowLoc());
  NativeCall* op = b.create<NativeCall>({});
  op->known = {.contained = true, .observer = true, .noReturn = true};
  op->code = b.module.keep("throw" + (thrown ? " " + passNatively(b, op, object, thrown->getType()) : ""));
}

} // namespace sgc
