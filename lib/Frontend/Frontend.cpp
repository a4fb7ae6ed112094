#include "Frontend/Frontend.h"

#include "Frontend/Assumptions/LayoutUses.h"
#include "Frontend/Interface/Entries.h"
#include "Frontend/Lowering/Exports.h"
#include "Frontend/Parsing.h"
#include "Frontend/Report.h"
#include "IR/Text.h"
#include "Ops/Calls.h"
#include "Support/CppText.h"
#include "Support/Files.h"

#include <clang/AST/Attr.h>

namespace sgc {
using namespace clang;

namespace {

bool runsArgumentsBackward(const Compiler* compiler) {
  return compiler && !compiler->macros.contains("__clang__") && compiler->macros.contains("__x86_64__");
}

Assumption orderOfArguments(const Unit& unit) {
  const std::string runsBackward = "defined(__x86_64__) && !defined(__clang__)";
  return {Assumption::Condition, Assumption::AfterSource,
          unit.argumentsRunBackward ? runsBackward : "!(" + runsBackward + ")",
          "the order of the arguments at " + llvm::sys::path::filename(unit.orderMattersAt->file).str() + ":" +
              std::to_string(unit.orderMattersAt->line)};
}

Assumption heapOfEigen(std::int64_t alignment) {
  return {Assumption::Condition, Assumption::AfterHeader,
          "(EIGEN_MALLOC_ALREADY_ALIGNED ? 0 : EIGEN_DEFAULT_ALIGN_BYTES) == " + std::to_string(alignment),
          "how Eigen aligns its matrices, which depends on -march"};
}

Assumptions assumptionsOf(Unit& unit, const ParsedFile& parsed) {
  Assumptions assumptions;
  if (unit.orderMattersAt) assumptions.push_back(orderOfArguments(unit));
  if (unit.eigenHeapAlignment) assumptions.push_back(heapOfEigen(*unit.eigenHeapAlignment));
  UsedCode used(unit);
  parsed.macros.addAssumptions(used, assumptions);
  if (!parsed.command.isC) addLayoutAssumptions(unit, used, parsed.owners, parsed.macros, assumptions);
  return assumptions;
}

bool isStrongDefinition(const Decl* decl) {
  const ASTContext& ast = decl->getASTContext();
  if (decl->isTemplated() || decl->hasAttr<WeakAttr>()) return false;
  if (const auto* function = dyn_cast<FunctionDecl>(decl))
    return function->doesThisDeclarationHaveABody() && ast.GetGVALinkageForFunction(function) == GVA_StrongExternal;
  const auto* variable = dyn_cast<VarDecl>(decl);
  return variable && variable->isThisDeclarationADefinition() == VarDecl::Definition &&
         ast.GetGVALinkageForVariable(variable) == GVA_StrongExternal;
}

const Decl* firstStrongDefinition(const DeclContext* context, const ParsedFile& parsed) {
  for (const Decl* decl : context->decls()) {
    const SourceLocation where = parsed.sema.getSourceManager().getExpansionLoc(decl->getLocation());
    if (parsed.owners.of(where) == Owner::System) continue;
    if (isa<NamespaceDecl, LinkageSpecDecl>(decl)) {
      if (const Decl* inner = firstStrongDefinition(cast<DeclContext>(decl), parsed)) return inner;
    } else if (isStrongDefinition(decl) && !parsed.macros.isForToolOnly(where)) {
      return decl;
    }
  }
  return nullptr;
}

class OwnDefinitions final : public Definitions {
public:
  OwnDefinitions(Unit& unit, const MacroUses& macros) : unit(unit), macros(macros) { describeTypes(); }

  std::vector<Definition> find(const Symbol& symbol, Search /*search*/) override {
    std::vector<Definition> found = lowerDefinitions(unit, symbol);
    describeTypes();
    return found;
  }

private:
  void describeTypes() {
    unit.sourceTypes.describeAll(unit, [&](QualType type) { return canSpell(type, macros); });
  }

  Unit& unit;
  const MacroUses& macros;
};

void compileEntries(const ParseOptions& options, const ParsedFile& parsed,
                    llvm::function_ref<void(LoweredFile&)> compile) {
  // Never destroyed: the process is about to end, and freeing a large module takes a while.
  auto& file = *new LoweredFile;
  Unit unit(parsed.sema, file.module, file.diagnostics);
  unit.argumentsRunBackward = runsArgumentsBackward(parsed.compiler);
  unit.checksIndices = options.checksIndices;
  file.interface = lowerEntries(unit);
  file.macros = parsed.macroNames();
  file.dependencies = parsed.command.responseFiles;
  parsed.forEachFile([&](StringRef path, StringRef) { file.dependencies.push_back(path.str()); });
  if (!parsed.sema.getDiagnostics().hasErrorOccurred()) {
    OwnDefinitions definitions(unit, parsed.macros);
    file.definitions = &definitions;
    file.listAssumptions = [&] { return assumptionsOf(unit, parsed); };
    file.keysWithRules = unit.rules.keys();
    if (const Decl* decl = firstStrongDefinition(unit.ast.getTranslationUnitDecl(), parsed))
      file.strongDefinition = unit.locate(decl->getLocation(), nullptr);
    compile(file);
  }
  report(file.diagnostics, parsed.sema.getDiagnostics());
}

std::string printExports(Module& module, const std::vector<Definition>& definitions) {
  Function* root = module.addFunction("exports");
  auto exports = std::make_unique<Exports>();
  exports->definitions = definitions;
  root->body->append(module.addOp(std::move(exports)));

  llvm::SetVector<Function*> functions;
  const auto add = [&](Function* function) { return function && functions.insert(function); };
  add(root);
  for (const Definition& each : definitions) add(each.function), add(each.test);
  for (std::size_t next = 0; next < functions.size(); ++next)
    walk(functions[next]->body, [&](const Op* op) { add(op->referencedFunction()); });

  std::string text;
  llvm::raw_string_ostream out(text);
  for (const Function* function : functions) print(*function, out);
  return text;
}

// The generated file cannot name the types of another.
bool isBuiltIn(QualType type) {
  return type->isPointerType() ? isBuiltIn(type->getPointeeType()) : type->isBuiltinType();
}

} // namespace

bool withLoweredFile(const ParseOptions& options, const CompileCommand& command,
                     llvm::function_ref<void(LoweredFile&)> compile) {
  return withParsedFile(options, command, PreludePlace::First,
                        [&](const ParsedFile& parsed) { compileEntries(options, parsed, compile); });
}

std::optional<ExportedFile> exportFile(const ParseOptions& options, const CompileCommand& command,
                                       ArrayRef<std::string> keysWithRules) {
  ExportedFile file;
  const bool succeeded = withParsedFile(options, command, PreludePlace::Last, [&](const ParsedFile& parsed) {
    Module module;
    Diagnostics diagnostics;
    Unit unit(parsed.sema, module, diagnostics);
    unit.argumentsRunBackward = runsArgumentsBackward(parsed.compiler);
    unit.checksIndices = options.checksIndices;
    unit.home = options.source;
    unit.keysWithRules.insert(keysWithRules.begin(), keysWithRules.end());
    const std::vector<Definition> definitions = lowerAllDefinitions(unit);
    unit.sourceTypes.describeAll(unit, isBuiltIn);
    report(diagnostics, parsed.sema.getDiagnostics());
    file = {printExports(module, definitions), assumptionsOf(unit, parsed), parsed.macroNames(), {}};
    parsed.forEachFile(
        [&](StringRef path, StringRef text) { file.dependencies.push_back({path.str(), shortHash(text)}); });
  });
  return succeeded ? std::optional(std::move(file)) : std::nullopt;
}

} // namespace sgc
