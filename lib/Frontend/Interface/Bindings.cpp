#include "Frontend/Interface/Bindings.h"

#include "Frontend/AST/EigenTypes.h"
#include "Frontend/Interface/Comments.h"
#include "Frontend/Lowering/Boundary.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
using namespace clang;

namespace {

namespace json = llvm::json;

// A position in Bindings::types. A struct may hold vectors of itself, so the types are not a tree.
using TypeNumber = std::size_t;

class BindingDescriber {
public:
  Bindings bindings;

  explicit BindingDescriber(Unit& unit) : unit(unit), policy(unit.ast.getPrintingPolicy()) {}

  void addEntry(const Entry& entry, const EntryDeclaration& declaration) {
    const FunctionDecl* function = declaration.function;
    std::string instance; // its template arguments, as a user would write them
    if (const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs()) {
      llvm::raw_string_ostream out(instance);
      printTemplateArgumentList(out, arguments->asArray(), policy);
    }
    json::Array parameters;
    for (const auto [declared, parameter] : llvm::zip_equal(entry.parameters, declaration.parameters)) {
      const QualType type = parameter->getType();
      const std::string subject = "parameter '" + simpleName(parameter).str() + "'";
      if (declared.gradientType.empty() && letsCalleeWrite(parameter))
        unit.diagnostics.error(locate(parameter), "Python would not see what is written to " + subject +
                                                      "; make it const, and return results in an sg::WithAux");
      if (declared.holdsViews)
        unit.diagnostics.error(locate(parameter), "cannot bind " + subject +
                                                      " for Python: it holds a Map or a Ref; use plain matrices there");
      parameters.push_back(json::Object{{"name", declared.name},
                                        {"type", describeOrReport(type.getNonReferenceType(), parameter, subject)},
                                        {"differentiable", !declared.gradientType.empty()},
                                        {"local", declared.isLocal},
                                        {"has_default", !declared.defaultValue.empty()}});
    }
    const QualType result = function->getReturnType();
    const TypeNumber value =
        describeOrReport(entry.hasAux ? firstTemplateArgument(result) : result, function, "this result");
    json::Value aux = nullptr;
    if (entry.hasAux) aux = describeOrReport(argumentsOf(result)[1].getAsType(), function, "this result's aux");
    bindings.entries.push_back(json::Object{{"name", entry.name},
                                            {"scope", namespacesOf(function)},
                                            {"instance", instance},
                                            {"comment", commentOn(patternOf(function))},
                                            {"parameters", std::move(parameters)},
                                            {"value", value},
                                            {"aux", aux},
                                            {"scalar", entry.isScalar},
                                            {"jvp", entry.wantsJvp},
                                            {"hvp", entry.wantsHvp},
                                            {"jacobian", entry.wantsJacobian},
                                            {"hessian", entry.wantsHessian}});
  }

private:
  struct Refusal {
    QualType type;
    std::string reason;
    const FieldDecl* field = nullptr; // that has the type
  };

  static ArrayRef<TemplateArgument> argumentsOf(QualType type) {
    return cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl())->getTemplateArgs().asArray();
  }

  static std::vector<std::string> namespacesOf(const Decl* decl) {
    std::vector<std::string> names;
    for (const DeclContext* scope = decl->getDeclContext(); scope; scope = scope->getParent())
      if (const auto* space = dyn_cast<NamespaceDecl>(scope);
          space && !space->isAnonymousNamespace() && !space->isInline())
        names.insert(names.begin(), space->getName().str());
    return names;
  }

  const Location* locate(const Decl* decl) { return unit.locate(decl->getLocation(), nullptr); }

  TypeNumber describeOrReport(QualType type, const Decl* where, const std::string& subject) {
    const TypeNumber number = describe(type);
    if (!refusal) return number;
    Diagnostic& error =
        unit.diagnostics.error(locate(where), "cannot bind " + subject + " for Python: '" +
                                                  refusal->type.getAsString(policy) + "' " + refusal->reason);
    if (refusal->field) error.notes.push_back({locate(refusal->field), "because of this field"});
    refusal.reset();
    numbers.clear(); // so that the next use of the type is reported too
    return number;
  }

  void refuse(QualType type, std::string reason, const FieldDecl* field = nullptr) {
    if (!refusal) refusal = {type.getUnqualifiedType(), std::move(reason), field};
  }

  TypeNumber describe(QualType type) {
    const auto [known, isNew] =
        numbers.try_emplace(type.getCanonicalType().getUnqualifiedType(), bindings.types.size());
    const TypeNumber number = known->second;
    if (!isNew) return number;
    bindings.types.push_back(nullptr);
    json::Object described = describeNew(type);
    if (isArrayView(type)) described["is_view"] = true;
    bindings.types[number] = std::move(described);
    return number;
  }

  // Empty unless NumPy has the type.
  std::string dtypeOf(QualType type) const {
    const bool isComplex = isStandardClass(type, "complex");
    if (isComplex) type = firstTemplateArgument(type);
    if (type->isSpecificBuiltinType(BuiltinType::Float)) return isComplex ? "complex64" : "float32";
    if (type->isSpecificBuiltinType(BuiltinType::Double)) return isComplex ? "complex128" : "float64";
    if (isComplex || !type->isBuiltinType() || !type->isIntegerType() || unit.ast.getTypeSize(type) > 64) return "";
    if (type->isBooleanType()) return "bool";
    return (type->isSignedIntegerType() ? "int" : "uint") + std::to_string(unit.ast.getTypeSize(type));
  }

  static bool suitsKey(QualType type) {
    if (isStandardClass(type, "pair") || isStandardClass(type, "tuple"))
      return llvm::all_of(typeArguments(type->getAsCXXRecordDecl()), suitsKey);
    return !type->isRecordType() || isStandardClass(type, "basic_string") || isStandardClass(type, "basic_string_view");
  }

  json::Object holding(StringRef kind, ArrayRef<QualType> parts, std::optional<std::uint64_t> fixedSize = {}) {
    json::Array described;
    for (const QualType part : parts) described.push_back(describe(part));
    return json::Object{{"kind", kind}, {"parts", std::move(described)}, {"size", fixedSize}};
  }

  // One of fixed size is arrays of arrays to Python, so that a run of them is one NumPy array.
  json::Object describeMatrix(QualType type) {
    const QualType scalar = firstTemplateArgument(type);
    if (dtypeOf(scalar).empty()) refuse(type, "has entries that NumPy has no type for");
    const auto [lengths, isRowMajor] = eigenShape(type);
    if (isEigenSparse(type)) {
      json::Object sparse = holding("sparse", {scalar, argumentsOf(type)[2].getAsType()});
      sparse["form"] = isRowMajor ? "csr" : "csc";
      return sparse;
    }
    if (llvm::all_of(lengths, [](const EigenShape::Length& each) { return each.fixed.has_value(); })) {
      const QualType item = lengths.size() == 1
                                ? scalar
                                : unit.ast.getConstantArrayType(scalar, llvm::APInt(64, *lengths[1].fixed), nullptr,
                                                                ArraySizeModifier::Normal, 0);
      return holding("sequence", item, *lengths[0].fixed);
    }
    json::Array shape, largest;
    for (const EigenShape::Length& each : lengths) shape.push_back(each.fixed), largest.push_back(each.most);
    json::Object dense = holding("matrix", scalar);
    dense["shape"] = std::move(shape);
    dense["largest"] = std::move(largest);
    dense["order"] = isRowMajor ? "C" : "F";
    return dense;
  }

  json::Object describeNew(QualType type) {
    if (const std::string dtype = dtypeOf(type); !dtype.empty())
      return json::Object{{"kind", "number"}, {"dtype", dtype}};
    if (const ConstantArrayType* array = unit.ast.getAsConstantArrayType(type))
      return holding("sequence", array->getElementType(), array->getZExtSize());
    if ((isStandardClass(type, "basic_string") || isStandardClass(type, "basic_string_view")) &&
        firstTemplateArgument(type)->isCharType())
      return json::Object{{"kind", "text"}};
    if (isEigenValue(type)) return describeMatrix(type);
    if (isEigenView(type)) return describeMatrix(firstTemplateArgument(type));
    if (const auto items = glmItemsOf(type)) return holding("sequence", items->type, items->count);
    if (isStandardClass(type, "vector")) return holding("sequence", firstTemplateArgument(type));
    if (isStandardClass(type, "array") || isStandardClass(type, "span")) {
      const llvm::APSInt size = argumentsOf(type)[1].getAsIntegral();
      return holding("sequence", firstTemplateArgument(type),
                     size.isAllOnes() ? std::nullopt : std::optional(size.getZExtValue()));
    }
    if (isStandardClass(type, "optional")) return holding("optional", firstTemplateArgument(type));
    if (isStandardClass(type, "map") || isStandardClass(type, "unordered_map")) {
      const llvm::SmallVector<QualType> arguments = typeArguments(type->getAsCXXRecordDecl());
      if (!suitsKey(arguments[0])) refuse(type, "has keys that a dict cannot; use numbers, enums, strings and tuples");
      return holding("map", ArrayRef(arguments).take_front(2));
    }
    if (isShardedViews(type)) refuse(type, "has no Python form; use a Sharded of plain matrices");
    if (isRuntimeClass(type, "Sharded")) return holding("sharded", firstTemplateArgument(type));
    if (isRuntimeClass(type, "Rows")) {
      if (dtypeOf(firstTemplateArgument(type)).empty()) refuse(type, "is not a matrix of numbers; use sg::Sharded");
      return holding("rows", firstTemplateArgument(type));
    }
    if (isStandardClass(type, "pair") || isStandardClass(type, "tuple"))
      return holding("tuple", typeArguments(type->getAsCXXRecordDecl()));
    if (type->isEnumeralType() && isNameable(type)) return describeEnum(type);
    if (const CXXRecordDecl* record = type->getAsCXXRecordDecl();
        record && !isLibrary(record) && !isEigen(record) && isNameable(type) && unit.sema.isCompleteType({}, type))
      return describeStruct(type);
    refuse(type, "has no Python form; use numbers, enums, strings, vector, span, array, pair, tuple, optional, "
                 "map, unordered_map, Sharded, Rows, Eigen's matrices and plain structs of those");
    return {};
  }

  // Its name has its template arguments and the classes around it.
  std::string nameOf(const TagDecl* tag) const {
    const auto* outer = dyn_cast<TagDecl>(tag->getDeclContext());
    std::string name = outer ? nameOf(outer) + "::" : "";
    llvm::raw_string_ostream out(name);
    if (const TypedefNameDecl* alias = tag->getTypedefNameForAnonDecl()) out << alias->getName();
    else tag->getNameForDiagnostic(out, policy, false);
    return name;
  }

  std::string spellingOf(QualType type) const { return unit.spell.type(type.getCanonicalType().getUnqualifiedType()); }

  json::Object named(StringRef kind, QualType type, const Decl* commented, json::Array members) const {
    return json::Object{{"kind", kind},
                        {"spelling", spellingOf(type)},
                        {"name", nameOf(type->getAsTagDecl())},
                        {"scope", namespacesOf(type->getAsTagDecl())},
                        {"comment", commentOn(commented)},
                        {"members", std::move(members)}};
  }

  json::Object describeEnum(QualType type) {
    const auto* enumeration = cast<EnumDecl>(type->getAsTagDecl());
    unit.sema.isCompleteType({}, type); // instantiates a member of a template
    json::Array members;
    for (const EnumConstantDecl* each : enumeration->enumerators())
      members.push_back(
          json::Object{{"name", each->getName().str()}, {"value", llvm::toString(each->getInitVal(), 10)}});
    json::Object described = named("enum", type, enumeration, std::move(members));
    described["dtype"] = dtypeOf(enumeration->getIntegerType());
    return described;
  }

  json::Object describeStruct(QualType type) {
    CXXRecordDecl* record = type->getAsCXXRecordDecl();
    Record described{spellingOf(type)};
    json::Array fields;
    addFields(type, described, fields);
    bindings.structs.push_back(std::move(described));
    const CXXConstructorDecl* constructor = unit.sema.LookupDefaultConstructor(record);
    if (!constructor || constructor->isDeleted() || constructor->getAccess() != AS_public)
      refuse(type, "has no default constructor; add one, or pass its fields");
    return named("struct", type, patternOf(record), std::move(fields));
  }

  void addFields(QualType type, Record& described, json::Array& fields) {
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record->isUnion() || record->isDynamicClass() || isLibrary(record))
      return refuse(type, "is not a plain struct; pass the data that it holds");
    for (const CXXBaseSpecifier& base : record->bases()) {
      if (base.getAccessSpecifier() != AS_public) refuse(type, "has a base that is not public; make it public");
      addFields(base.getType(), described, fields);
    }
    for (const FieldDecl* field : record->fields()) {
      const std::string name = simpleName(field).str();
      if (!isSettable(field))
        refuse(type, "has a field that cannot be set; make each public and named, and not const, a reference or bits",
               field);
      if (llvm::any_of(described.members, [&](const Record::Member& other) { return other.name == name; }))
        refuse(type, "has two fields of one name; rename one", field);
      if (refusal) return;
      const TypeNumber number = describe(field->getType());
      if (refusal && !refusal->field) refusal->field = field;
      described.members.push_back(
          {.kind = Record::Member::Field, .name = name, .hasDefault = field->hasInClassInitializer()});
      fields.push_back(json::Object{{"name", name},
                                    {"comment", commentOn(field)},
                                    {"type", number},
                                    {"differentiable", !isMarkedConst(field) && holdsReals(field->getType())},
                                    {"has_maps", !isMarkedConst(field) && holdsMapOfReals(field->getType())},
                                    {"local", isMarkedLocal(field)},
                                    {"has_default", field->hasInClassInitializer()}});
    }
  }

  Unit& unit;
  PrintingPolicy policy;
  llvm::DenseMap<QualType, TypeNumber> numbers;
  std::optional<Refusal> refusal; // the first within the type being described
};

} // namespace

Bindings describeBindings(Unit& unit, ArrayRef<Entry> entries, ArrayRef<EntryDeclaration> declarations) {
  BindingDescriber describer(unit);
  for (const auto [entry, declaration] : llvm::zip_equal(entries, declarations)) describer.addEntry(entry, declaration);
  return std::move(describer.bindings);
}

} // namespace sgc
