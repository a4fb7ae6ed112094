#include "Frontend/Lowering/NativeCalls.h"

#include "Frontend/AST/CallEffects.h"
#include "Frontend/AST/EffectTable.h"
#include "Frontend/AST/EigenTypes.h"
#include "Frontend/AST/Shortcuts.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Symbols.h"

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
  if (type.isTriviallyCopyableType(ast) || isShardedContainer(type) || isEigenValue(type)) return true;
  if (isStandardClass(type, "vector")) return isWorthCopying(firstTemplateArgument(type), ast);
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && (record->isAggregate() || isStandard(record)) && record->hasSimpleCopyConstructor();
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
          .noReturn = callee->isNoReturn() || sourceKindOf(callee) == SourceKind::Thrower,
          .collective = isCollectiveOperation(callee),
          .varies = isVaryingSource(callee),
          .constructs = (constructor || call.destination) && canBeRestored(made, callee->getASTContext()),
          .destroys = isa<CXXDestructorDecl>(callee),
          .borrows = isRuntime(callee) && simpleName(callee) == "borrow",
          .shares = constructor && constructor->isCopyConstructor() && isRuntimeClass(made, "Storage"),
          .neverThrows = callee->isExternC() || !callee->getType()->isFunctionProtoType()
                             ? isLibrary(callee) && !callee->isNoReturn()
                             : callee->getExceptionSpecType() != EST_Unevaluated &&
                                   callee->getExceptionSpecType() != EST_Uninstantiated &&
                                   callee->getType()->castAs<FunctionProtoType>()->isNothrow(),
          .throwsReals = constructor && isObserver(callee) && holdsReals(made)};
}

std::string nativeCallText(FunctionBuilder& b, const CallSite& call, NativeCall* op) {
  const FunctionDecl* callee = call.callee;
  std::string target, result;
  if (call.adjustment) {
    op->operands.push_back(call.pointer), op->arguments.emplace_back();
  } else if (!callee) {
    const QualType signature = b.ast.getFunctionType(call.resultType, call.types, {});
    target = passNatively(b, op, call.pointer, b.ast.getPointerType(signature));
  }
  if (call.destination)
    result = passNatively(b, op, call.destination, b.ast.getPointerType(call.resultType.getUnqualifiedType()));
  if (call.adjustment) {
    const auto* member = call.memberPointer->castAs<MemberPointerType>();
    const QualType object =
        recordType(member->getMostRecentCXXRecordDecl())
            .withCVRQualifiers(
                member->getPointeeType()->castAs<FunctionProtoType>()->getMethodQuals().getCVRQualifiers());
    const std::size_t last = call.operands().size() + 1;
    const std::string self = passNatively(b, op, call.self, b.ast.getPointerType(object));
    target = "(" + self + "->*std::bit_cast<" + b.unit.spell.type(call.memberPointer) + ">(MemberFunction{address($" +
             std::to_string(last) + "), $" + std::to_string(last + 1) + "}))";
  } else if (call.self) {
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
  if (b.unit.isC())
    return call.destination ? "*" + result + " = " + text : call.resultType->isPointerType() ? "(void*)" + text : text;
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
  op->castsDown = !callee || b.unit.facts.mayCastDown(callee);
  if (callee && !refusal && b.unit.treatmentOf(callee) != Treatment::Lowered) op->known = traitsOfCall(call);
  op->known.adopts = mayAdopt(callee);
  op->known.usesTeam = callee && b.ast.getLangOpts().OpenMP && (!isLibrary(callee) || !callee->hasBody()) &&
                       (b.unit.facts.of(callee) & SourceFacts::AsksThread) != 0;
  op->known.mayUseTeam =
      b.ast.getLangOpts().OpenMP && (!callee || (!isLibrary(callee) && (call.isVirtual || !callee->hasBody())));
  op->symbol = refusal ? nullptr : symbolFor(b.unit, call);
  op->subject = call.isVirtual && call.destination ? 1 : 0;
  if (canBeNative(call)) {
    op->code = b.module.keep(nativeCallText(b, call, op));
  } else {
    b.preferNative();
    if (call.pointer) op->operands.push_back(call.pointer);
    llvm::append_range(op->operands, call.operands());
  }
  // Lowered code leaves `this` as it is, so a pointer that would move it matches no function.
  if (call.adjustment) {
    llvm::append_range(op->operands, Values{call.pointer, call.adjustment});
    b.block->ops.pop_back();
    op->operands[0] = b.select(b.eq(call.adjustment, b.zero(Scalar::I64)), call.pointer, b.zero(Scalar::Ptr));
    b.block->append(op);
  }
  if (!givesScalar) return nullptr;
  op->callee = callee ? simpleName(callee).trim('_') : "";
  b.unit.sourceTypes.tagPassed(op->result(), call.resultType);
  return op->known.varies ? b.compute<Varying>(op->result(), resultType) : op->result();
}

} // namespace

bool isDynamicBase(const CallSite& call) { return call.base && call.base->record->isDynamicClass(); }

bool canBeNative(const CallSite& call) {
  if (call.callee) return isNameable(call.callee) && !isDynamicBase(call);
  const auto hasName = [](QualType type) { return isNameable(type); };
  return hasName(call.resultType) && llvm::all_of(call.types, hasName) &&
         (!call.adjustment || hasName(call.memberPointer));
}

std::string refusalFor(const FunctionDecl* callee, bool isVirtual) {
  const std::string addIt = "add the file that defines it to the target, or name it with --with";
  if (!callee)
    return "cannot differentiate this call through a pointer, because no function of its type is in sight; " + addIt;
  const CXXRecordDecl* owner = ownerOf(callee);
  const std::string name = quotedName(callee);
  if (owner && isStandard(owner) && simpleName(owner) == "memory_resource")
    return "memory from a std::pmr resource cannot hold derivatives; give this container the default allocator";
  if (isStandard(callee) && simpleName(callee) == "_Hash_bytes")
    return "this hashes the bits of a value that has a derivative; use an ordered container, or sg::stop_gradient of "
           "the key";
  if (isVirtual)
    return "cannot differentiate the virtual call of " + name + ", because no class in sight overrides it; " + addIt;
  if (callee->isExternC() && simpleName(callee).starts_with("MPI_"))
    return "cannot differentiate this call of " + name +
           ", which is given a value with a derivative; use a send, a "
           "receive or a common collective on a double* or a float*, with MPI_SUM, MPI_MAX or MPI_MIN, outside "
           "sg::grad and sg::implicit";
  if (isListed(callee, Listed::HandlesBytes))
    return name + " reads or writes the bits of a value that has a derivative; use assignment or std::copy instead";
  if (owner && isListed(owner, Listed::NotSmooth))
    return "the draws of " + name +
           " jump as its parameters change, so they have no useful derivative; pass it sg::stop_gradient of the value";
  const std::string wayOut =
      "give it an SG_PULLBACK_OF rule through a function of your own, or pass it sg::stop_gradient of the value";
  if (isEigen(callee) && isListed(callee, Listed::NotSmooth))
    return "this algorithm of Eigen's stops or skips steps by the values, so it has no derivative here; " + wayOut;
  if (const auto model = modelName(callee);
      model && model->takesOriginal && !callee->getASTContext().getLangOpts().CPlusPlus)
    return name + " is called from C, and is given a value with a derivative; if shardgrad supports it, include its "
                  "header in the entry point's file too";
  if (isInternal(callee) || isInNamespace(callee, "Eigen::internal"))
    return "this hands a value with a derivative to a part of the library that has none; " + wayOut;
  if (isLibrary(callee)) return name + " has no derivative, but is given a value with one; " + wayOut;
  if (callee->isVariadic() && callee->hasBody())
    return name + " takes variable arguments, but is given a value with a derivative; make it a template, or pass it "
                  "sg::stop_gradient of the value";
  if (callee->isTemplateInstantiation() && callee->hasBody() && !callee->isWeak())
    return name + " has a custom rule in the entry point's file, which lacks this instantiation; add an explicit one "
                  "there";
  if (callee->isWeak())
    return name + " is weak, so the linker may choose another definition; add the file that has that one, or remove "
                  "the attribute";
  return name + " has no visible body, but is given a value with a derivative; " + addIt +
         ", or give it an SG_PULLBACK_OF rule";
}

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
  const bool isInert =
      isConstant && isNativeClass(object) && !mayCarryDerivative(object) && !hidesPointer(object, true);
  const CXXRecordDecl* record = bytes != 0 ? object->getAsCXXRecordDecl() : nullptr;
  // An empty class shares its address with whatever comes next, which it can reach only if it is a mixin.
  const bool isEmpty = record && isStandard(record) && record->hasDefinition() && record->isEmpty() &&
                       !isInternal(record) && simpleName(record) != "view_interface";
  if (isCopied || isInert || isEmpty || (isConstant && isObserved)) bytes = 0;
  op->operands.push_back(operand);
  Argument& argument = op->arguments.emplace_back(Argument{.bytes = bytes, .readOnly = isConstant});
  argument.isRuntimeValue = !object.isNull() && isRuntimeValue(object);
  if (argument.isRuntimeValue) argument.type = b.module.keep(b.unit.spell.type(object.getUnqualifiedType()));

  argument.isOpaque = !object.isNull() && isStandardClass(object, "basic_string");

  argument.keepsPointers =
      isConstant && isStandardClass(object, "vector") && firstTemplateArgument(object)->isRealFloatingType();

  if (b.unit.isC())
    return (livesInMemory(type) ? "(*(" + b.unit.spell.type(type) + "*)" : "((" + b.unit.spell.type(type) + ")") +
           placeholder + ")";
  if (type->isNullPtrType()) return "nullptr";
  if (type->isMemberDataPointerType()) return "std::bit_cast<" + b.unit.spell.type(type) + ">(" + placeholder + ")";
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
  if ((callee && !canBeNative(call) && !symbolFor(b.unit, call)) || (stops && isView(call.resultType))) {
    Value* standIn =
        stops
            ? b.unsupported("stop_gradient of a pointer or span", "apply it to each element", resultType)
            : b.unsupported(
                  (isInternal(callee) ? "this call" : "this call of " + quotedName(callee)) +
                      ", which has no derivative and involves a lambda, a local type or a private member",
                  isLibrary(callee)
                      ? "move it to a function that is given only data"
                      : "keep lambdas in 'auto' variables or template parameters, and declare types at namespace scope",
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

Value* lowerAtomic(FunctionBuilder& b, const AtomicExpr* expression) {
  b.preferNative();
  // Clang keeps the order second, and the order for failure fourth.
  llvm::SmallVector<const Expr*> parts(ArrayRef(expression->getSubExprs(), expression->getNumSubExprs()));
  if (expression->isCmpXChg() && parts.size() == 6)
    parts = {parts[0], parts[2], parts[4], parts[5], parts[1], parts[3]};
  else if (parts.size() > 1 && !expression->isCmpXChg()) std::rotate(parts.begin() + 1, parts.begin() + 2, parts.end());
  const auto values = llvm::map_to_vector(parts, [&](const Expr* each) { return lowerValue(b, each); });
  NativeCall* op = b.native("", {.contained = true, .threadSafe = true, .neverThrows = true});
  llvm::SmallVector<std::string> arguments;
  for (const auto [value, part] : llvm::zip(values, parts))
    arguments.push_back(passNatively(b, op, value, part->getType()));
  op->code = b.module.keep(expression->getOpAsString().str() + "(" + llvm::join(arguments, ", ") + ")");
  return expression->getType()->isVoidType() ? nullptr : b.module.addResult(op, b.unit.passedAs(expression->getType()));
}

} // namespace sgc
