// The names and signatures that an entry point's declarations and definitions share.
#pragma once

#include "IR/Interface.h"
#include "Support/CppText.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>

namespace sgc {

using llvm::formatv;

class EntryPointText {
protected:
  // One of the functions generated for an entry point.
  struct Signature {
    std::string result, name;
    std::string firstType, first; // a parameter before the entry point's own
    bool takesTangents = false;
  };

  // Overloads and members keep their types apart in namespaces of their own. A member's is inline if it can be.
  EntryPointText(const Entry& entry, llvm::raw_ostream& out) : entry(entry), out(out) {
    if (entry.isOverloaded || entry.isMember) inner = formatv("{0}_detail_{1}", entry.name, shortHash(entry.callee));
    for (const Parameter& parameter : entry.parameters) taken.insert(parameter.name);
    gradient = unused("gradient");
    call = unused("call");
    function = unused("function");
    while (llvm::any_of(entry.parameters, [&](const Parameter& p) { return taken.contains(tangentPrefix + p.name); }))
      tangentPrefix += '_';
    while (llvm::any_of(taken.keys(), [&](llvm::StringRef name) { return name.ends_with(keptSuffix); }))
      keptSuffix += '_';
  }

  std::string unused(std::string name) const {
    while (taken.contains(name)) name += '_';
    return name;
  }

  std::string type(llvm::StringRef suffix) const { return entry.name + "_" + suffix.str(); }
  // For use in a body, where a parameter may have the same name.
  std::string qualified(const std::string& name) const {
    std::string scope = "::";
    for (const Entry::Namespace& space : entry.namespaces) scope += space.name.empty() ? "" : space.name + "::";
    return scope + (inner.empty() ? "" : inner + "::") + name;
  }
  std::string valueType() const {
    return entry.hasAux ? "decltype(" + entry.resultType + "::value)" : entry.resultType;
  }
  Signature value() const { return {entry.resultType, type("sg_value")}; }
  Signature vjp() const { return {type("vjp_result"), type("vjp")}; }
  Signature grad() const { return {type("gradient"), type("grad")}; }
  Signature gradInto() const { return {"void", type("grad_into"), type("gradient") + "&", gradient}; }
  Signature checkGrad() const { return {"::shardgrad::GradientCheck", type("check_grad")}; }
  Signature checkAgainst() const {
    return {checkGrad().result, type("check_grad_against"), "decltype(" + entry.callee + ")", function};
  }
  Signature tangentSignature(const std::string& kind) const {
    return {type(kind + "_result"), type(kind), "", "", true};
  }

  Signature dense(const std::string& kind) const { return {type(kind + "_result"), type(kind)}; }

  std::string tangentParameters() const {
    return each([&](const Parameter& p, std::size_t) {
      return p.gradientType.empty()
                 ? ""
                 : formatv("::shardgrad::detail::TangentOf<{0}> {1}{2}", p.declaredType, tangentPrefix, p.name).str();
    });
  }

  // Joins what `text` gives for each parameter, leaving out empty ones.
  std::string each(llvm::function_ref<std::string(const Parameter&, std::size_t)> text,
                   llvm::StringRef separator = ", ") const {
    llvm::SmallVector<std::string> parts;
    for (const auto [position, parameter] : llvm::enumerate(entry.parameters))
      if (std::string part = text(parameter, position + 1); !part.empty()) parts.push_back(std::move(part));
    return llvm::join(parts, separator);
  }

  // {0} is its name, {1} its position, {2} the gradient, {3} the call, {4} its gradient's type, and {5}{0} its tangent.
  // {6} after a name gives the copy that is kept of it.
  std::string eachDifferentiable(const char* format, llvm::StringRef separator = ", ", bool withLocal = true) const {
    return each(
        [&](const Parameter& p, std::size_t position) {
          return p.gradientType.empty() || (p.isLocal && !withLocal)
                     ? ""
                     : formatv(format, p.name, position, gradient, call, p.gradientType, tangentPrefix, keptSuffix)
                           .str();
        },
        separator);
  }

  // Declares the variable for a result, which has a field with each of these prefixes for each derivative.
  std::string declareResult(const std::string& type, llvm::ArrayRef<llvm::StringRef> prefixes = {"d_"}) const {
    std::string copies;
    for (const llvm::StringRef prefix : prefixes)
      for (const Parameter& p : entry.parameters)
        if (p.lacksDefault) copies = after(copies, formatv(".{0}{1} = {1}", prefix, p.name));
    return formatv("  {0} {1}{2};\n", qualified(type), gradient, copies.empty() ? "" : "{" + copies + "}");
  }

  static std::string after(const std::string& first, const std::string& rest) {
    return rest.empty() || first.empty() ? first + rest : first + ", " + rest;
  }

  std::string head(const Signature& signature, bool withDefaults, const std::string& scope = "") const {
    const std::string parameters = each([&](const Parameter& p, std::size_t) {
      return p.declaredType + " " + p.name +
             (withDefaults && !signature.takesTangents && !p.defaultValue.empty() ? " = " + p.defaultValue : "");
    });
    const std::string first = signature.first.empty() ? "" : scope + signature.firstType + " " + signature.first;
    return formatv("{0} {1}({2})", scope.empty() ? signature.result : "auto", signature.name,
                   after(after(first, parameters), signature.takesTangents ? tangentParameters() : ""));
  }

  void within(llvm::function_ref<void()> body) {
    out << '\n';
    for (const Entry::Namespace& space : entry.namespaces)
      out << (space.isInline ? "inline " : "") << "namespace " << space.name << " {\n";
    body();
    for (const Entry::Namespace& space : llvm::reverse(entry.namespaces))
      out << "} // namespace " << space.name << '\n';
  }

  void withinInner(llvm::function_ref<void()> body) {
    if (!inner.empty()) out << (entry.isOverloaded ? "" : "inline ") << "namespace " << inner << " {\n";
    body();
    if (!inner.empty()) out << "} // namespace " << inner << '\n';
  }

  const Entry& entry;
  llvm::raw_ostream& out;
  llvm::StringSet<> taken;
  std::string inner, gradient, call, function, tangentPrefix = "tangent_", keptSuffix = "_kept";
};

} // namespace sgc
