// Calls that generated code makes natively, and that therefore have no derivative.
#include "Frontend/Lowering.h"
#include "Frontend/Ranks.h"

#include <clang/AST/Attr.h>

namespace sgc {
using namespace clang;

namespace {

constexpr std::int64_t anySize = std::int64_t{1} << 40;

bool derivesFromException(const CXXRecordDecl* record) {
  return (simpleName(record) == "exception" && record->isInStdNamespace()) ||
         llvm::any_of(record->bases(), [](const CXXBaseSpecifier& base) {
           return derivesFromException(base.getType()->getAsCXXRecordDecl());
         });
}

const CXXRecordDecl* ownerOf(const FunctionDecl* callee) {
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  return method ? method->getParent() : nullptr;
}

bool isOutput(const FunctionDecl* callee) {
  if (ownerOf(callee) && isStandard(callee) && simpleName(ownerOf(callee)) == "ostream_iterator")
    return !isa<CXXConstructorDecl, CXXDestructorDecl>(callee);
  return cName(callee).contains("printf") || (isStandard(callee) && callee->getOverloadedOperator() == OO_LessLess);
}

// What such a function is given can only end up as text, an integer, an exception or a deliberate constant.
bool isObserver(const FunctionDecl* callee) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(callee)) return derivesFromException(ownerOf(callee));
  if (isRuntime(callee)) return simpleName(callee) == "stop_gradient" || simpleName(callee) == "zeros_like";
  if (isStandard(callee) && simpleName(callee) == "to_string") return true;
  const bool takesNumbers =
      llvm::all_of(callee->parameters(), [](const ParmVarDecl* p) { return p->getType()->isArithmeticType(); });
  return isOutput(callee) || (!cName(callee).empty() && takesNumbers && callee->getReturnType()->isIntegerType());
}

bool isPure(const FunctionDecl* callee) {
  if (callee->hasAttr<ConstAttr>() || callee->hasAttr<PureAttr>()) return !livesInMemory(callee->getReturnType());
  const CXXRecordDecl* owner = ownerOf(callee);
  return isRuntime(callee) && callee->getReturnType()->isIntegerType() &&
         (owner ? simpleName(owner) == "Layout" : llvm::is_contained({"rank", "ranks"}, simpleName(callee)));
}

bool callsUsersCode(QualType type) {
  if (!type->getPointeeType().isNull()) type = type->getPointeeType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return type->isFunctionType() || type->isFunctionPointerType();
  const DeclarationName call = record->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call);
  return isStandardClass(type, "function") || (!isLibrary(record) && !record->lookup(call).empty());
}

// Other libraries keep pointers from one call to the next, as FFTW's plans do, and a callback may touch anything.
bool touchesOnlyArguments(const FunctionDecl* callee) {
  if (!isStandard(callee) && !isInNamespace(callee, "shardgrad") && callee->getBuiltinID() == 0)
    return isLibrary(callee) && isPure(callee);
  if (isa<CXXDestructorDecl>(callee)) return true;
  return !(hasThis(callee) && callsUsersCode(cast<CXXMethodDecl>(callee)->getThisType())) &&
         llvm::none_of(callee->parameters(), [](const ParmVarDecl* each) { return callsUsersCode(each->getType()); });
}

// Memory is given away by a plain pointer, as to the constructor of a shared_ptr, or freed by `delete this`.
bool mayAdopt(const FunctionDecl* callee) {
  if (!callee || callee->isVariadic()) return true;
  return (hasThis(callee) && !isStandard(callee) && !isRuntime(callee) &&
          !isa<CXXConstructorDecl, CXXDestructorDecl>(callee)) ||
         llvm::any_of(callee->parameters(), [](const ParmVarDecl* each) {
           const QualType type = each->getType();
           const bool isText = type->isPointerType() && type->getPointeeType()->isCharType() &&
                               type->getPointeeType().isConstQualified();
           return type->isPointerType() && !isText;
         });
}

bool isThreadSafe(const FunctionDecl* callee) {
  const CXXRecordDecl* owner = ownerOf(callee);
  const StringRef name = owner && isStandard(owner) ? simpleName(owner) : "";
  return isOutput(callee) || name.contains("atomic") || name.contains("mutex") || name.contains("lock");
}

// A container, or one of the runtime's parts of one. A checkpoint copies these by their constructors.
bool isRuntimeValue(QualType type) {
  return isShardedContainer(type) || llvm::any_of(std::array{"Storage", "Layout", "TaskPlan", "Range"},
                                                  [&](StringRef name) { return isRuntimeClass(type, name); });
}

// Whether a copy of its bytes is a whole copy. A class of the user's does not count: calls on it may have effects.
bool isPlainLibraryValue(QualType type, const ASTContext& ast) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record) return type->getBaseElementTypeUnsafe()->getPointeeType().isNull();
  return record->hasDefinition() && isLibrary(record) && type.isTriviallyCopyableType(ast) &&
         llvm::all_of(memberTypes(record, true), [&](QualType member) { return isPlainLibraryValue(member, ast); });
}

bool canBeRestored(QualType type, const ASTContext& ast) {
  return isRuntimeValue(type) || isPlainLibraryValue(type, ast);
}

// Whether it depends on its arguments alone, and changes only what a checkpoint can put back.
bool isRepeatable(const FunctionDecl* callee) {
  const ASTContext& ast = callee->getASTContext();
  const CXXRecordDecl* owner = ownerOf(callee);
  const bool draws = owner && isStandard(owner) &&
                     (simpleName(owner).ends_with("_engine") || simpleName(owner).ends_with("_distribution"));
  if (!draws && (!isRuntime(callee) ||
                 llvm::is_contained({"read_csv", "read_npy", "write_npy", "save", "load"}, simpleName(callee))))
    return false;
  const auto mayBeHanded = [&](QualType type) {
    const QualType object = livesInMemory(type) ? type : type->getPointeeType();
    return object.isNull() || object.isConstQualified() || canBeRestored(object, ast);
  };
  return (!hasThis(callee) || mayBeHanded(cast<CXXMethodDecl>(callee)->getThisType())) &&
         (!livesInMemory(callee->getReturnType()) || mayBeHanded(callee->getReturnType().getUnqualifiedType())) &&
         llvm::all_of(callee->parameters(), [&](const ParmVarDecl* each) { return mayBeHanded(each->getType()); });
}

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
  if (cName(callee).starts_with("mem"))
    return name + " reads or writes the bits of a value that has a derivative; use assignment or std::copy instead";
  if (owner && owner->isDynamicClass() && !isLibrary(callee))
    return name + " has virtual functions, so it cannot hold a value with a derivative; use a template instead";
  const std::string wayOut =
      "give it an SG_PULLBACK_OF rule through a function of your own, or pass it sg::stop_gradient of the value";
  if (isLibrary(callee)) return name + " has no derivative, but is given a value with one; " + wayOut;
  return name + " has no visible body, but is given a value with a derivative; define it in a header, or give it an "
                "SG_PULLBACK_OF rule";
}

} // namespace

// Adds an operand to an opaque op, and returns the C++ that passes it as a parameter of `type`.
std::string Lowering::handOver(Op* op, Value* operand, QualType type) {
  const std::string placeholder = "$" + std::to_string(op->operands.size());
  const QualType object = livesInMemory(type) ? type.getUnqualifiedType() : type->getPointeeType();
  std::int64_t bytes = object.isNull() || object->isFunctionType() ? 0 : unit.sizeOf(object);
  if (bytes != 0 && object->isIncompleteType()) bytes = erasedSizes.contains(operand) ? erasedSizes[operand] : anySize;
  if (bytes != 0 && object.isConstant(ast)) bytes = isSealed(object) ? 0 : -bytes;
  // An observer gets a copy, so that the object may go on holding derivatives.
  const bool isCopied = op->has(Flag::Observer) && livesInMemory(type) && canBeCopied(object, unit.sema);
  if (isCopied || (op->has(Flag::Observer) && bytes < 0)) bytes = 0;
  op->operands.push_back(operand);
  op->numbers.push_back(bytes);
  op->types.push_back(
      !object.isNull() && isRuntimeValue(object) ? unit.module.keep(unit.spell.type(object.getUnqualifiedType())) : "");

  if (type->isNullPtrType()) return "nullptr";
  if (type->isMemberPointerType()) return "std::bit_cast<" + unit.spell.type(type) + ">(" + placeholder + ")";
  if (object.isNull()) return "static_cast<" + unit.spell.type(type.getUnqualifiedType()) + ">(" + placeholder + ")";
  std::string pointer = "as<" + unit.spell.type(object) + ">(" + placeholder + ")";
  if (type->isPointerType()) return pointer;
  return type->isLValueReferenceType() || isCopied ? "*" + pointer : "std::move(*" + pointer + ")";
}

std::string Lowering::nativeCallText(const Call& call, Op* op) {
  const FunctionDecl* callee = call.callee;
  std::string target, result;
  if (!callee) {
    const QualType signature = ast.getFunctionType(call.resultType, call.types, {});
    target = handOver(op, call.pointer, ast.getPointerType(signature));
  }
  if (call.destination)
    result = handOver(op, call.destination, ast.getPointerType(call.resultType.getUnqualifiedType()));
  if (call.self) {
    const auto* method = cast<CXXMethodDecl>(callee);
    const std::string object = handOver(op, call.self, method->getThisType());
    if (isa<CXXDestructorDecl>(callee)) return "std::destroy_at(" + object + ")";
    const std::string type = unit.spell.type(recordType(method->getParent()));
    if (isa<CXXConstructorDecl>(callee)) target = "::new (address(" + object + ")) " + type;
    else
      target = (method->getRefQualifier() == RQ_RValue ? "std::move(*" + object + ")." : object + "->") +
               (method->isVirtual() && !call.isVirtual ? type + "::" : "") + unit.spell.callee(callee);
  } else if (callee) {
    target = unit.spell.callee(callee);
  }
  llvm::SmallVector<std::string> arguments;
  for (const auto [argument, type] : llvm::zip(call.arguments, call.types))
    arguments.push_back(handOver(op, argument, type));
  std::string text = target + "(" + llvm::join(arguments, ", ") + ")";
  if (call.destination)
    return "::new (address(" + result + ")) " + unit.spell.type(call.resultType.getUnqualifiedType()) + "(" + text +
           ")";
  if (call.resultType->isReferenceType()) return "address_of(" + text + ")";
  return call.resultType->isPointerType() ? "address(" + text + ")" : text;
}

Value* Lowering::callNatively(const Call& call, const Refusal* refusal) {
  const FunctionDecl* callee = call.callee;
  const bool givesScalar = !call.resultType->isVoidType() && !call.destination;
  const Type resultType = givesScalar ? typeOf(call.resultType) : Type();
  const bool stops = callee && isRuntime(callee) && simpleName(callee) == "stop_gradient";
  if ((callee && !isNameable(callee)) || (stops && isView(call.resultType))) {
    Value* standIn =
        stops ? unsupported("stop_gradient of a pointer or span", "apply it to each element", resultType)
              : unsupported(
                    "this call of '" + callee->getQualifiedNameAsString() +
                        "', which has no derivative and involves a lambda, a local type or a private member",
                    "keep lambdas in 'auto' variables or template parameters, and declare types at namespace scope",
                    resultType);
    return givesScalar ? standIn : nullptr;
  }
  if (!call.destination || !isWorthCopying(call.resultType, ast)) return emitOpaqueCall(call, refusal);
  inScope(
      [&] {
        Call direct = call;
        temporary(call.resultType, [&](Value* place) {
          direct.destination = place;
          emitOpaqueCall(direct, refusal);
        });
        copyConstruct(call.destination, direct.destination, call.resultType);
      },
      true);
  return nullptr;
}

Value* Lowering::emitOpaqueCall(const Call& call, const Refusal* refusal) {
  const FunctionDecl* callee = call.callee;
  const bool givesScalar = !call.resultType->isVoidType() && !call.destination;
  const Type resultType = givesScalar ? typeOf(call.resultType) : Type();
  Op* op = b.create(Kind::Opaque, {}, givesScalar ? ArrayRef(resultType) : ArrayRef<Type>());
  op->refusal = refusal ? refusal : unit.module.keep(Refusal{refusalFor(callee, call.isVirtual)});
  op->set(Flag::Indirect, !callee)->set(Flag::Adopts, mayAdopt(callee));
  op->set(Flag::CastsDown, !callee || unit.facts.mayCastDown(callee));
  if (callee && !refusal) {
    const auto* constructor = dyn_cast<CXXConstructorDecl>(callee);
    op->set(Flag::Observer, isObserver(callee))
        ->set(Flag::Pure, isPure(callee))
        ->set(Flag::NoReturn, callee->isNoReturn());
    op->set(Flag::Contained, touchesOnlyArguments(callee) || op->has(Flag::Observer));
    op->set(Flag::ThreadSafe, isThreadSafe(callee));
    op->set(Flag::Collective, isCollectiveOperation(callee))->set(Flag::Varies, isVaryingSource(callee));
    op->set(Flag::Repeatable, isRepeatable(callee))->set(Flag::Destroys, isa<CXXDestructorDecl>(callee));
    op->set(Flag::Borrows, isRuntime(callee) && simpleName(callee) == "borrow");
    if (constructor || call.destination)
      op->set(Flag::Constructs,
              canBeRestored(constructor ? constructor->getFunctionObjectParameterType() : call.resultType, ast));
    op->set(Flag::Shares, constructor && constructor->isCopyConstructor() &&
                              isRuntimeClass(constructor->getFunctionObjectParameterType(), "Storage"));
  }
  op->text = unit.module.keep(nativeCallText(call, op));
  if (!givesScalar) return nullptr;
  return op->has(Flag::Varies) ? b.compute(Kind::Varying, op->result(), resultType) : op->result();
}

void Lowering::lowerThrow(const CXXThrowExpr* expression) {
  const Expr* thrown = expression->getSubExpr();
  if (thrown && !isNameable(thrown->getType())) {
    unsupported("throwing a local type", "declare the type at namespace scope");
    return;
  }
  Value* object = thrown ? valueOrAddress(thrown) : nullptr;
  at(expression->getThrowLoc());
  Op* op = b.create(Kind::Opaque, {})->set(Flag::Observer)->set(Flag::Contained)->set(Flag::NoReturn);
  op->text = unit.module.keep("throw" + (thrown ? " " + handOver(op, object, thrown->getType()) : ""));
}

} // namespace sgc
