#include "Frontend/Lowering/Dispatch.h"

#include "Frontend/Lowering/Destruction.h"
#include "Frontend/Lowering/Heap.h"
#include "Frontend/Lowering/NativeCalls.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

std::string keyOf(const Unit& unit, StringRef action, const CXXRecordDecl* record) {
  return action.str() + " " + unit.keys.of(recordType(record));
}

std::string keyOf(const Unit& unit, const CXXMethodDecl* method) { return "virtual " + unit.keys.of(method); }

std::string keyOfBase(const Unit& unit, const CXXRecordDecl* derived, const CXXRecordDecl* base) {
  return keyOf(unit, keyOf(unit, "base", base) + " of", derived);
}

// Whether every compiler gives it the same name at run time, and no other class has that. Not so for a lambda's.
bool isKnownByName(const Unit& unit, const CXXRecordDecl* record) {
  const FunctionDecl* function = record->isLocalClass();
  return isNameable(function ? cast<NamedDecl>(function) : record, MemberAccess::Any) &&
         !StringRef(unit.keys.runTimeName(recordType(record))).contains("_GLOBAL__N_");
}

std::string identityOf(const Unit& unit, const DynamicType& type, std::int64_t offset) {
  std::string name = unit.keys.runTimeName(recordType(type.record));
  if (type.record != type.complete)
    name += " at " + std::to_string(type.offset) + " of " + unit.keys.runTimeName(recordType(type.complete));
  if (!isKnownByName(unit, type.complete)) name += " in " + unit.home;
  return classIdentity(name, offset);
}

Value* numberOf(FunctionBuilder& b, StringRef identity) {
  return b.size(static_cast<std::int64_t>(tokenNumber(identity)));
}

// Null if no object that native code made can be told to be one.
Function* makeTest(Unit& unit, const DynamicType& type, std::int64_t offset) {
  const bool hasOwnName = isKnownByName(unit, type.record);
  if (type.record != type.complete || type.record->isAbstract() || (!hasOwnName && !isNameable(type.record)))
    return nullptr;
  return synthesize(
      unit, unit.module.addFunction("is_" + simpleName(type.record).ltrim('_').str()), [&](FunctionBuilder& b) {
        Value* number = b.compute<ClassOf>(b.module.addArgument(b.block, Scalar::Ptr, "table"), Scalar::U64);
        Value* matches = b.eq(number, numberOf(b, identityOf(unit, type, offset)));
        if (hasOwnName) return matches;
        const std::string real =
            "token_of(typeid(" + unit.spell.type(recordType(type.record)) + "), " + std::to_string(offset) + ")";
        return b.either(
            matches, b.eq(number, b.native("[] { static const auto number = " + real + "; return number; }()",
                                           {.pure = true, .contained = true, .neverThrows = true, .isConstant = true},
                                           {}, Type(Scalar::U64))
                                      ->result()));
      });
}

// An overrider may return a pointer to a class derived from the one that its caller expects.
Value* adjustResult(FunctionBuilder& b, Value* result, QualType from, QualType to) {
  const CXXRecordDecl *derived = from->getPointeeCXXRecordDecl(), *base = to->getPointeeCXXRecordDecl();
  if (!derived || declaresSameEntity(derived, base)) return result;
  Value* null = b.zero(Scalar::Ptr);
  return b.choose(b.ne(result, null), [&](bool isObject) {
    if (!isObject) return null;
    if (derived->isVirtuallyDerivedFrom(base)) return virtualBaseAddress(b, result, derived, base);
    const auto parts = DynamicType::of(derived).subobjects();
    return b.field(result,
                   llvm::find_if(parts, [&](Subobject each) { return each.record == base->getDefinition(); })->offset);
  });
}

// Makes the offers of one part of an object. Each function takes a pointer to that part.
class PartOffers {
public:
  PartOffers(Unit& unit, const DynamicType& type, Subobject part) : unit(unit), type(type), part(part) {}

  void addAll() const {
    for (const CXXMethodDecl* method : part.record->methods())
      if (method->isVirtual()) addMethod(method);
    for (const CXXBaseSpecifier& base : part.record->vbases()) {
      const CXXRecordDecl* record = base.getType()->getAsCXXRecordDecl();
      add(keyOfBase(unit, part.record, record), nullptr,
          [*this, record](FunctionBuilder& b) { return b.field(start(b), type.offsetOfVirtualBase(record)); });
    }
    add(keyOf(unit, "typeid", part.record), nullptr,
        [*this](FunctionBuilder& b) { return start(b), typeInfo(b, recordType(type.record)); });
    add(keyOf(unit, "cast", part.record), nullptr, [*this](FunctionBuilder& b) { return lowerCast(b); });
    if (const CXXDestructorDecl* destructor = part.record->getDestructor();
        destructor && destructor->isVirtual() && !type.record->isAbstract() && type.record == type.complete)
      add(keyOf(unit, "delete", part.record), nullptr, [*this](FunctionBuilder& b) {
        Value* object = start(b);
        destroy(b, object, recordType(type.record));
        return deleteMemory(b, object, recordType(type.record)), nullptr;
      });
  }

private:
  void add(const std::string& key, const CXXMethodDecl* like,
           const std::function<Value*(FunctionBuilder&)>& fill) const {
    unit.offers.add(key, identityOf(unit, type, part.offset), [*this, like, fill] {
      Function* function = like ? unit.declareLike(like) : unit.module.addFunction(StringRef("by_class"));
      return Definition{.function = synthesize(unit, function, fill),
                        .test = makeTest(unit, type, part.offset),
                        .title = unit.module.keep(type.record->getQualifiedNameAsString())};
    });
  }

  // Adds the parameter, and returns the start of the object.
  Value* start(FunctionBuilder& b) const {
    return b.field(b.module.addArgument(b.block, Scalar::Ptr, "object"), -part.offset);
  }

  void addMethod(const CXXMethodDecl* method) const {
    const auto [owner, overrider] = type.finalOverrider(part, method);
    if (overrider->isPureVirtual() || overrider->isDeleted()) return;
    add(keyOf(unit, method), method, [*this, method, owner = owner, overrider = overrider](FunctionBuilder& b) {
      unit.requireDefinition(overrider);
      CallSite call = forwardedCall(b, overrider);
      call.self = b.field(call.self, owner.offset - part.offset);
      return adjustResult(b, emitCall(b, call), overrider->getReturnType(), method->getReturnType());
    });
  }

  // The second parameter stands for the class to cast to, and is zero for void.
  Value* lowerCast(FunctionBuilder& b) const {
    Value *object = start(b), *wanted = b.module.addArgument(b.block, Scalar::U64);
    Value* result = b.select(b.eq(wanted, b.size(0)), object, b.zero(Scalar::Ptr));
    for (const Subobject each : type.subobjects())
      if (type.cast(part, each.record) == each)
        result = b.select(b.eq(wanted, numberOf(b, unit.keys.of(recordType(each.record)))),
                          b.field(object, each.offset), result);
    return result;
  }

  Unit& unit;
  DynamicType type;
  Subobject part;
};

// `code` has $0 for the object as a C++ pointer.
NativeCall* callByClass(FunctionBuilder& b, const std::string& key, Value* object, const CXXRecordDecl* record,
                        bool canBeNamed, llvm::function_ref<std::string(const std::string&)> code,
                        bool givesPointer = true) {
  const Type pointer = Scalar::Ptr;
  NativeCall* op = b.native("", {.pure = givesPointer}, {}, givesPointer ? ArrayRef(pointer) : ArrayRef<Type>());
  if (canBeNamed && isNameable(record))
    op->code = b.module.keep(code(passNatively(b, op, object, b.ast.getPointerType(recordType(record).withConst()))));
  else op->operands = {object};
  if (mayCarryDerivative(recordType(record)))
    op->symbol =
        b.module.keep(Symbol{.binding = Symbol::Virtual, .key = b.module.keep(key), .owner = simpleName(record)});
  op->refusal = b.module.keep(Refusal{b.module.keep(
      "cannot differentiate this, because it depends on the class of an object, and none derived from '" +
      simpleName(record).str() + "' is in sight; add the file that defines it to the target, or name it with --with")});
  if (op->code.empty()) b.preferNative();
  return op;
}

} // namespace

void offerClass(Unit& unit, const DynamicType& type) {
  if (!unit.classesOffered.insert(type).second) return;
  for (const Subobject part : type.subobjects())
    if (part.record->isDynamicClass()) PartOffers(unit, type, part).addAll();
}

void storeClassTokens(FunctionBuilder& b, const DynamicType& type) {
  if (!type.record->isDynamicClass()) return;
  offerClass(b.unit, type);
  b.unit.sizeOf(recordType(type.complete));
  llvm::SmallSetVector<std::int64_t, 2> offsets;
  for (const Subobject part : type.subobjects())
    if (part.record->isDynamicClass()) offsets.insert(part.offset);
  for (const std::int64_t offset : offsets)
    b.store(b.field(b.names.self, offset),
            b.compute<ClassToken>({}, Scalar::Ptr, b.module.keep(identityOf(b.unit, type, offset))));
}

const Symbol* symbolOfVirtual(Unit& unit, const CXXMethodDecl* method) {
  return unit.module.keep(Symbol{Symbol::Virtual, unit.module.keep(keyOf(unit, method)), simpleName(method),
                                 simpleName(method->getParent()), method->getNumParams()});
}

Value* virtualBaseAddress(FunctionBuilder& b, Value* object, const CXXRecordDecl* derived, const CXXRecordDecl* base) {
  // A C cast reaches a private base too.
  return callByClass(b, keyOfBase(b.unit, derived, base), object, derived, isNameable(base),
                     [&](const std::string& pointer) {
                       return "address((const " + b.unit.spell.type(recordType(base)) + "*)" + pointer + ")";
                     })
      ->result();
}

Value* castDynamically(FunctionBuilder& b, Value* object, QualType from, QualType to) {
  b.preferNative();
  const CXXRecordDecl* record = from->getAsCXXRecordDecl();
  NativeCall* op =
      callByClass(b, keyOf(b.unit, "cast", record), object, record, isNameable(to), [&](const std::string& pointer) {
        return "address(dynamic_cast<" + b.unit.spell.type(to.withConst()) + "*>(" + pointer + "))";
      });
  op->operands.push_back(to->isVoidType() ? b.size(0) : numberOf(b, b.unit.keys.of(to)));
  return op->result();
}

void deleteVirtually(FunctionBuilder& b, Value* object, const CXXRecordDecl* record) {
  NativeCall* op = callByClass(
      b, keyOf(b.unit, "delete", record), object, record, isNameable(record->getDestructor()),
      [](const std::string& pointer) { return "delete " + pointer; }, false);
  op->known = {.adopts = true, .destroys = true, .neverThrows = true};
  op->castsDown = true;
  for (Argument& argument : op->arguments) argument.readOnly = false;
}

Value* dynamicTypeInfo(FunctionBuilder& b, Value* object, const CXXRecordDecl* record) {
  return callByClass(b, keyOf(b.unit, "typeid", record), object, record, true,
                     [](const std::string& pointer) { return "address_of(typeid(*" + pointer + "))"; })
      ->result();
}

Value* typeInfo(FunctionBuilder& b, QualType type) {
  if (isNameable(type))
    return b.compute<GlobalVariable>({}, Scalar::Ptr, b.module.keep("typeid(" + b.unit.spell.type(type) + ")"), true,
                                     true);
  const std::string name = b.unit.keys.of(type);
  return b.compute<GlobalVariable>({}, Scalar::Ptr,
                                   b.module.keep("typeid(Unnamed<0x" + llvm::utohexstr(tokenNumber(name), true) + ">)"),
                                   true, true);
}

} // namespace sgc
