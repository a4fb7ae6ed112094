// Each function reads arguments that Python has checked. Its key and the order of its results are those that
// runtime/python/shardgrad/_entries.py expects.
#include "Target/Python/Bindings.h"
#include "Support/CppText.h"
#include "Target/Cpp/Records.h"
#include "Target/Cpp/Statements.h"
#include "Target/Cuda/Launch.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

namespace sgc {
namespace {

using llvm::formatv;
using Words = std::vector<std::string>;

// Writes the rows of the table of native functions for one entry point.
class NativeWriter {
public:
  NativeWriter(const Entry& entry, std::size_t number, llvm::raw_ostream& out)
      : entry(entry), number(number), out(out) {
    for (const Entry::Namespace& space : entry.namespaces) scope += space.name + "::";
    for (const Parameter& parameter : entry.parameters) types.push_back(parameter.declaredType);
  }

  // A default argument is spelled for the entry point's own namespace.
  void defineDefaults() const {
    for (const auto [position, parameter] : llvm::enumerate(entry.parameters)) {
      if (parameter.defaultValue.empty()) continue;
      for (const Entry::Namespace& space : entry.namespaces)
        out << (space.isInline ? "inline " : "") << "namespace " << space.name << " { ";
      out << formatv("static void sg_default_{0}_{1}(::shardgrad::detail::python::Writer& sg_out, {2} sg_value = {3}) "
                     "{{\n  ::shardgrad::detail::python::write_copy(sg_out, sg_value);\n}{4}\n\n",
                     number, position, parameter.declaredType, parameter.defaultValue,
                     std::string(entry.namespaces.size(), '}'));
    }
  }

  void writeRows() const {
    const Words value = entry.hasAux ? Words{"value", "aux"} : Words{"value"};
    Words withTangents = types;
    for (const Parameter& parameter : entry.parameters)
      if (!parameter.gradientType.empty()) withTangents.push_back("TangentOf<" + parameter.declaredType + ">");

    row("call", types, generated("sg_value"), entry.hasAux ? partsOf("r", value) : "out, r");
    row("vjp", types, generated("vjp"), partsOf("r", value),
        "write_pullback(out, r, [](Writer& out, [[maybe_unused]] const auto& c) { write_all(" +
            partsOf("c", plus({}, "d_")) + "); });");
    if (entry.isScalar) {
      row("grad", types, generated("grad"), partsOf("r", plus(value, "d_")));
      row("check_grad", types, generated("check_grad"), "out, r");
    }
    if (entry.wantsJvp) {
      Words fields = value;
      fields.emplace_back("d_value");
      row("jvp", withTangents, generated("jvp"), partsOf("r", fields));
    }
    if (entry.wantsHvp) row("hvp", withTangents, generated("hvp"), partsOf("r", plus(plus(value, "d_"), "h_")));
    if (entry.wantsJacobian) row("jacobian", types, generated("jacobian"), partsOf("r", plus(value, "J_")));
    if (entry.wantsHessian)
      row("hessian", types, generated("hessian"), partsOf("r", plus(value, "d_")) + ", r.hessian");
    for (const auto [position, parameter] : llvm::enumerate(entry.parameters))
      if (!parameter.defaultValue.empty())
        out << formatv("    {{\"{0}.default.{1}\", [](Reader&, Writer& out) {{ {2}sg_default_{0}_{1}(out); }},\n",
                       number, position, scope);
  }

private:
  // Appends a field for each differentiable parameter.
  Words plus(Words fields, const std::string& prefix) const {
    for (const Parameter& parameter : entry.parameters)
      if (!parameter.gradientType.empty()) fields.push_back(prefix + parameter.name);
    return fields;
  }

  // As the arguments of `write_all`.
  static std::string partsOf(const std::string& object, const Words& fields) {
    std::string text = "out";
    for (const std::string& field : fields) text += formatv(", {0}.{1}", object, field);
    return text;
  }

  std::string generated(const std::string& suffix) const {
    Words arguments;
    for (const Entry::TemplateParameter& parameter : entry.templateParameters) arguments.push_back(parameter.argument);
    return scope + entry.name + "_" + suffix + (arguments.empty() ? "" : "<" + llvm::join(arguments, ", ") + ">");
  }

  void row(llvm::StringRef key, const Words& parameters, const std::string& callee, const std::string& results,
           const std::string& pullback = "") const {
    out << formatv("    {{\"{0}.{1}\", [](Reader& in, Writer& out) {{\n", number, key)
        << (pullback.empty() ? "" : "      in.outlives_call = true;\n")
        << formatv("      auto& r = call<{0}>(in, out, [](auto&&... a) {{\n        return "
                   "{1}(std::forward<decltype(a)>(a)...);\n      });\n      write_all({2});\n",
                   llvm::join(parameters, ", "), callee, results)
        << (pullback.empty() ? "" : "      " + pullback + "\n") << "    }},\n";
  }

  const Entry& entry;
  std::size_t number;
  llvm::raw_ostream& out;
  std::string scope = "::";
  Words types;
};

bool hasKernels(llvm::ArrayRef<CompiledEntry> entries) { return !launchesIn(functionsOf(entries)).empty(); }

} // namespace

std::string emitPythonDescription(llvm::ArrayRef<CompiledEntry> entries, Bindings bindings) {
  for (auto [compiled, described] : llvm::zip(entries, bindings.entries))
    (*described.getAsObject())["runs_stages"] =
        anyReachableOp(compiled.pullback.forward, [](const Op* op) { return op->is<Stage>(); });
  const llvm::json::Value all = llvm::json::Object{{"types", std::move(bindings.types)},
                                                   {"entries", std::move(bindings.entries)},
                                                   {"has_kernels", hasKernels(entries)}};
  return formatv("{0:1}\n", all);
}

std::string emitPythonBindings(const OutputNames& names, llvm::ArrayRef<CompiledEntry> entries,
                               const Bindings& bindings, llvm::StringRef description) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "// Python bindings for " << commentText(llvm::sys::path::filename(names.source))
      << ", generated by shardgrad. Edits will be lost.\n#include <shardgrad/python/module.h>\n\n#include \""
      << names.header << "\"\n\n";
  const auto bound = entries.take_front(bindings.entries.size());
  for (const auto [number, compiled] : llvm::enumerate(bound))
    NativeWriter(*compiled.entry, number, out).defineDefaults();

  const std::string kernels = "kernel::" + scopeFor(names, entries);
  if (hasKernels(entries)) out << "namespace shardgrad::detail::" << kernels << " {\nBackend& backend();\n}\n\n";
  out << "namespace shardgrad::detail::python {\n\n";
  emitFields(bindings.structs, out);
  out << "static const Registration registration_" << scopeFor(names, entries) << "({\n";
  for (const auto [number, compiled] : llvm::enumerate(bound)) NativeWriter(*compiled.entry, number, out).writeRows();
  for (const Record& record : bindings.structs)
    for (const Record::Member& field : record.members)
      if (field.hasDefault)
        out << formatv("    {{{0}, [](Reader&, Writer& out) {{ write_copy(out, {1}().{2}); }},\n",
                       stringLiteral(record.type + "::" + field.name), record.type, field.name);
  out << "  },\n  " << stringLiteral(description) << (hasKernels(entries) ? ", " + kernels + "::backend" : "")
      << ");\n\n} // namespace shardgrad::detail::python\n";
  return text;
}

} // namespace sgc
