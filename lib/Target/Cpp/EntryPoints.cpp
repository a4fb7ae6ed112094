#include "Target/Cpp/EntryPoints.h"

#include "Analysis/GlobalsRead.h"
#include "Analysis/Placement.h"
#include "Support/CppText.h"
#include "Target/Cuda/Launch.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace sgc {
namespace {

using llvm::formatv;

// One of the functions generated for an entry point.
struct Signature {
  std::string result, name;
  std::string firstType, first; // a parameter before the entry point's own
  bool takesTangents = false;
};

class EntryPointWriter {
public:
  // Overloads and members keep their types apart in namespaces of their own. A member's is inline if it can be.
  EntryPointWriter(const Entry& entry, llvm::raw_ostream& out) : entry(entry), out(out) {
    if (entry.isOverloaded || entry.isMember) inner = formatv("{0}_detail_{1}", entry.name, shortHash(entry.callee));
    for (const Parameter& parameter : entry.parameters) taken.insert(parameter.name);
    gradient = unused("gradient");
    call = unused("call");
    together = unused("together");
    function = unused("function");
    device = unused("device");
    directions = unused("directions");
    while (llvm::any_of(entry.parameters, [&](const Parameter& p) { return taken.contains(tangentPrefix + p.name); }))
      tangentPrefix += '_';
    while (llvm::any_of(taken.keys(), [&](llvm::StringRef name) { return name.ends_with(keptSuffix); }))
      keptSuffix += '_';
  }

  void declare() {
    within([&] {
      withinInner([&] {
        if (entry.isScalar) declareStruct(type("gradient"), valueFields(), true);
        if (entry.wantsVjp) declarePullback();
        if (entry.wantsJvp)
          declareStruct(type("jvp_result"), valueFields() + "  " + valueType() + " d_value{};\n", false);
        if (entry.wantsHvp)
          declareStruct(type("hvp_result"), valueFields() + derivativeFields("d_") + derivativeFields("h_"), false);
        if (entry.wantsJacobian) declareStruct(dense("jacobian").result, valueFields() + jacobianFields(), false);
        if (entry.wantsHessian)
          declareStruct(dense("hessian").result,
                        valueFields() + derivativeFields("d_") + "  ::shardgrad::Matrix hessian;\n", false);
        for (const Signature& each : signatures()) out << head(each, !entry.isOverloaded) << ";\n";
        if (entry.isScalar) defineShorthands();
      });
      if (!entry.isOverloaded) return;
      for (const Signature& each : signatures()) forward(each);
      if (entry.isScalar) forward(grad()), forward(checkGrad());
    });
  }

  void define(const CompiledEntry& compiled, Names& names, llvm::StringRef scope) {
    sweeps = formatv("::shardgrad::detail::{0}::", scope);
    isCollective = mayRunOperations(entry.function, entry.takesShards);
    hasOwnCotangents = keepsOwnCotangents(entry.function);
    if (isCollective) globals = globalsReadBy(entry.function);
    within([&] {
      withinInner([&] {
        if (entry.wantsVjp) defineVjp(compiled.pullback, compiled.rereadsShards, names);
        if (entry.wantsValue) defineValue(compiled.value, names);
        if (entry.wantsJvp) defineTangent(tangentSignature("jvp"), {compiled.jvp, nullptr}, names);
        if (entry.wantsHvp) defineTangent(tangentSignature("hvp"), compiled.hvp, names);
        if (entry.wantsJacobian) defineJacobian(compiled, names);
        if (entry.wantsHessian) defineHessian(compiled, names);
        if (!entry.isScalar) return;
        defineGradient(compiled.gradient, names);
        defineCheck();
      });
    });
  }

private:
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
  std::string valueFields() const {
    return "  " + valueType() + " value{};\n" +
           (entry.hasAux ? "  decltype(" + entry.resultType + "::aux) aux{};\n" : "");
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

  // The public functions that the generated source defines.
  std::vector<Signature> signatures() const {
    std::vector<Signature> all;
    if (entry.wantsVjp) all.push_back(vjp());
    if (entry.wantsValue) all.push_back(value());
    if (entry.isScalar) all.push_back(gradInto());
    if (entry.wantsJvp) all.push_back(tangentSignature("jvp"));
    if (entry.wantsHvp) all.push_back(tangentSignature("hvp"));
    if (entry.wantsJacobian) all.push_back(dense("jacobian"));
    if (entry.wantsHessian) all.push_back(dense("hessian"));
    return all;
  }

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

  std::string eachReplicated(const char* format) const { return eachDifferentiable(format, ", ", false); }

  std::string derivativeFields(llvm::StringRef prefix) const {
    return each(
        [&](const Parameter& p, std::size_t) {
          return p.gradientType.empty()
                     ? ""
                     : formatv("  {0} {1}{2}{3};\n", p.gradientType, prefix, p.name, p.lacksDefault ? "" : "{}").str();
        },
        "");
  }

  std::string jacobianFields() const {
    return each(
        [&](const Parameter& p, std::size_t) {
          return p.gradientType.empty() ? ""
                                        : formatv("  ::shardgrad::detail::JacobianOf<{0}, {1}> J_{2};\n", valueType(),
                                                  p.gradientType, p.name)
                                              .str();
        },
        "");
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

  std::string forwardedArguments() const {
    return each(
        [](const Parameter& p, std::size_t) { return formatv("std::forward<decltype({0})>({0})", p.name).str(); });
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

  void declareStruct(const std::string& name, const std::string& members, bool withDerivatives) {
    out << "struct " << name << " {\n" << members << (withDerivatives ? derivativeFields("d_") : "") << "};\n\n";
  }

  void declarePullback() {
    declareStruct(type("cotangents"), "", true);
    declareStruct(type("vjp_result"),
                  formatv("{0}  std::shared_ptr<::shardgrad::detail::Recording> recording;\n\n  {1} pullback(const "
                          "{2}& d_value) const;\n",
                          valueFields(), type("cotangents"), valueType()),
                  false);
  }

  // These are inline, so that only a program that checks its gradient has to compile the plain function for that.
  void defineShorthands() {
    out << formatv("inline {0} {{\n{1}  {3}({4});\n  return {2};\n}\n", head(grad(), !entry.isOverloaded),
                   declareResult(grad().result), gradient, qualified(gradInto().name),
                   after(gradient, forwardedArguments()));
    out << formatv("{0};\ninline {1} {{\n  return {2}({3});\n}\n", head(checkAgainst(), false),
                   head(checkGrad(), !entry.isOverloaded), qualified(checkAgainst().name),
                   after(entry.callee, forwardedArguments()));
  }

  // An instantiation's functions are templates that accept only its arguments, and default to them.
  void forward(const Signature& signature) {
    llvm::SmallVector<std::string> parameters, conditions;
    for (const auto [k, parameter] : llvm::enumerate(entry.templateParameters)) {
      parameters.push_back(
          formatv("{0} SgArgument{1} = {2}", parameter.isType ? "class" : "auto", k, parameter.argument));
      conditions.push_back(formatv(parameter.isType ? "std::is_same_v<SgArgument{0}, {1}>" : "SgArgument{0} == {1}", k,
                                   parameter.argument));
    }
    if (!parameters.empty())
      out << "template <" << llvm::join(parameters, ", ") << ">\n  requires(" << llvm::join(conditions, " && ")
          << ")\n";
    out << formatv("inline {0} {{\n  return {1}::{2}({3});\n}\n", head(signature, true, inner + "::"), inner,
                   signature.name,
                   after(after(signature.first, forwardedArguments()),
                         signature.takesTangents ? eachDifferentiable("{5}{0}") : ""));
  }

  std::string packed(const Parameter& p) const {
    return p.mayHaveGaps ? call + ".without_gaps(" + p.name + ")" : p.name;
  }

  // If the sweeps have kernels, their arguments are noted on the way in.
  void chooseDevice(const CompiledEntry::Pair& functions) {
    usesDevice = launchesKernels(functions.forward) || launchesKernels(functions.backward);
    if (usesDevice)
      out << formatv("  ::shardgrad::detail::DeviceCall<{0}Fields> {1}({2}.tape(), {0}kernels::backend());\n", sweeps,
                     device, call);
  }

  std::string argument(const Parameter& p, const std::string& value) const {
    const char* noted = p.gradientType.empty() ? "{0}.argument({1}.data({2}))" : "{0}.argument({1}.parameter({2}))";
    return formatv(usesDevice ? noted : "{0}.argument({2})", call, device, value);
  }

  std::string shadow(const std::string& of, const std::string& made) const {
    return usesDevice ? formatv("{0}.shadow({1}, {2})", device, of, made).str() : made;
  }

  // The fields of `gradient` that have this prefix. They have their parameters' positions, or those after `before`.
  std::string shadowsInGradient(llvm::StringRef prefix, std::optional<std::size_t> before = {}) const {
    return each([&](const Parameter& p, std::size_t position) {
      if (p.gradientType.empty()) return std::string();
      return shadow(p.name, formatv("{0}.shadow({1}, {2}, {3}.{4}{2})", call, before ? ++*before : position, p.name,
                                    gradient, prefix));
    });
  }

  // Runs the forward sweep. A call that keeps its arguments has their shadows too. Otherwise they are in `gradient`.
  void writeForward(const CompiledEntry::Pair& functions, Names& names, bool keepsArguments, bool ownsShards = false) {
    chooseDevice(functions);
    const std::string arguments = each([&](const Parameter& p, std::size_t) {
      const std::string name = keepsArguments && !p.gradientType.empty() ? p.name + keptSuffix : packed(p);
      return argument(p, ownsShards ? formatv("{1}.owning<decltype({0})>({0})", name, call).str() : name);
    });
    const std::string ownShadows = each([&](const Parameter& p, std::size_t position) {
      const std::string kept = p.name + keptSuffix;
      return p.gradientType.empty() ? "" : shadow(kept, formatv("{0}.own_shadow({1}, {2})", call, position, kept));
    });
    out << formatv("  {0}({1});\n", sweeps + names.of(functions.forward),
                   after(after(call + ".tape(), " + call + ".place()", arguments),
                         keepsArguments ? ownShadows : shadowsInGradient("d_")))
        << agreeOn("result");
  }

  std::string moveResultInto(const std::string& target, llvm::StringRef source = "result") const {
    const char* format = entry.hasAux
                             ? "  {0}.value = std::move({1}.{2}().value);\n  {0}.aux = std::move({1}.{2}().aux);\n"
                             : "  {0}.value = std::move({1}.{2}());\n";
    return formatv(format, target, call, source);
  }

  // Tells apart the functions of different namespaces, and overloads.
  std::string callName(const Signature& signature) const {
    std::string name;
    for (const Entry::Namespace& space : entry.namespaces) name += space.name + "::";
    name += signature.name;
    if (!entry.templateParameters.empty())
      name += '<' +
              llvm::join(llvm::map_range(entry.templateParameters, [](const auto& p) { return p.argument; }), ", ") +
              '>';
    if (!inner.empty()) name += '(' + each([](const Parameter& p, std::size_t) { return p.declaredType; }) + ')';
    return name;
  }

  std::string compare(const std::string& argument) const {
    return formatv("  {0}.compare<{1}Fields>(\"{2}\", {2});\n", together, sweeps, argument);
  }

  // Starts the body of a function in which the ranks compare their arguments, if it is collective.
  std::string beginCall(const Signature& signature) const {
    if (!isCollective) return "";
    std::string text =
        formatv("  ::shardgrad::detail::CollectiveCall {0}({1});\n", together, stringLiteral(callName(signature)));
    for (const Parameter& p : entry.parameters) {
      if (p.isCompared) text += compare(p.name);
      if (signature.takesTangents && !p.gradientType.empty() && !p.isLocal) text += compare(tangentPrefix + p.name);
    }
    return text + "  try {\n";
  }

  // A global may differ between ranks with good reason, as a counter does, but not so that the results differ.
  std::string compareResults(const std::string& results) const {
    if (globals.empty()) return "";
    return formatv(
        "  {0}.compare<::shardgrad::detail::DifferentiableMembers>({1}, std::tie({2})).confirm();\n", together,
        stringLiteral("the global '" + llvm::join(globals, "' or '") + "', to judge by the result,"), results);
  }

  // After the forward sweep. `source` is the member of the call that gives the result.
  std::string agreeOn(llvm::StringRef source) const {
    if (!hasOwnCotangents) return "";
    return formatv("  ::shardgrad::detail::require_one_result({0}.tape(), {1}, {0}.{2}(){3});\n", call,
                   stringLiteral(entry.name), source, entry.hasAux ? ".value" : "");
  }

  // After the reverse sweep.
  std::string addShares(const std::string& gradients) const {
    return hasOwnCotangents
               ? formatv("  ::shardgrad::detail::add_shares({0});\n", after(call + ".tape()", gradients)).str()
               : "";
  }

  std::string endCall(const std::string& result = "") const {
    const std::string last = result.empty() ? "" : "  return " + result + ";\n";
    if (!isCollective) return last + "}\n\n";
    return formatv(
        "  {0}.confirm();\n{1}  } catch (...) {{\n    ::shardgrad::detail::rethrow_on_all_ranks();\n  }\n}\n\n",
        together, last);
  }

  void defineValue(Function* sweep, Names& names) {
    out << "SG_WRAPPER " << head(value(), false) << " {\n" << beginCall({entry.resultType, entry.name});
    out << formatv("  ::shardgrad::detail::Call<{0}> {1}(nullptr);\n", entry.resultType, call);
    chooseDevice({sweep, nullptr});
    const std::string arguments = each([&](const Parameter& p, std::size_t) { return argument(p, packed(p)); });
    out << formatv("  {0}({1});\n", sweeps + names.of(sweep), after(call + ".tape(), " + call + ".place()", arguments))
        << agreeOn("result") << compareResults(call + ".result()" + (entry.hasAux ? ".value" : ""))
        << endCall("std::move(" + call + ".result())");
  }

  void defineGradient(const CompiledEntry::Pair& functions, Names& names) {
    const std::string arguments = each([](const Parameter& p, std::size_t) { return p.name; });
    out << (functions.backward ? "SG_WRAPPER " : "") << head(gradInto(), false) << " {\n" << beginCall(grad());
    for (const Parameter& p : entry.parameters)
      if (!p.gradientType.empty())
        out << formatv("  ::shardgrad::detail::require_apart({0}.d_{1}, {2});\n", gradient, p.name, arguments);
    if (functions.backward) {
      out << formatv("  ::shardgrad::detail::Call<{0}> {1}({2});\n", entry.resultType, call,
                     sweeps + names.of(functions.backward));
      writeForward(functions, names, false);
      // Only then the result, since the reverse sweep may read an argument that is the last call's.
      out << "  " << call << ".pull_back_one();\n"
          << addShares(eachReplicated("{2}.d_{0}")) << moveResultInto(gradient);
    } else {
      const std::string passed = each(
          [](const Parameter& p, std::size_t) { return "::shardgrad::detail::CallBase::argument(" + p.name + ")"; });
      out << formatv("  {0}.value = {1}({2});\n", gradient, sweeps + names.of(functions.forward),
                     after(after("nullptr", passed),
                           eachDifferentiable("::shardgrad::detail::ShadowFor({0}, {2}.d_{0}).argument()")));
    }
    out << compareResults(after(gradient + ".value", eachReplicated("{2}.d_{0}"))) << endCall();
  }

  void defineVjp(const CompiledEntry::Pair& functions, bool ownsShards, Names& names) {
    const std::string state = formatv("::shardgrad::detail::Pullback<{0}>", entry.resultType),
                      result = unused("result");
    out << "SG_WRAPPER " << head(vjp(), false) << " {\n" << beginCall(vjp());
    out << formatv("  {0} {1};\n  auto& {2} = {3}::start({1}.recording, {4});\n", qualified(vjp().result), result, call,
                   state, sweeps + names.of(functions.backward));
    if (isCollective) out << formatv("  {0}.digest = {1}.digest();\n", call, together);
    out << eachDifferentiable("  const auto& {0}{6} = {3}.keep({0});\n", "");
    writeForward(functions, names, true, ownsShards);
    out << "  " << call << ".end_forward_sweep();\n"
        << moveResultInto(result) << compareResults(result + ".value") << endCall(result);
    out << formatv(
        "SG_WRAPPER {0} {1}::pullback(const {2}& d_value) const {{\n  auto& {3} = static_cast<{4}&>(*recording);\n",
        type("cotangents"), vjp().result, valueType(), call, state);
    // Before the reverse sweep, which may send nothing, and could not run again if it threw.
    if (isCollective)
      out << formatv("  ::shardgrad::detail::CollectiveCall {0}({1}, {2}.digest != 0);\n{3}"
                     "  {0}.compare(\"the call that it pulls back\", {2}.digest).confirm();\n",
                     together, stringLiteral("the pullback of " + callName(vjp())), call, compare("d_value"));
    out << formatv("  {0}.pull_back(d_value);\n{1}  return {{{2}};\n}\n\n", call,
                   addShares(eachReplicated("{3}.cotangent<{4}>({1})")) +
                       compareResults(eachReplicated("{3}.cotangent<{4}>({1})")),
                   eachDifferentiable("{3}.take_cotangent<{4}>({1})"));
  }

  // With a backward function it is a Hessian-vector product, whose shadows are those of the arguments and the tangents.
  void defineTangent(const Signature& signature, const CompiledEntry::Pair& functions, Names& names) {
    out << "SG_WRAPPER " << head(signature, false) << " {\n" << beginCall(signature);
    out << (functions.backward ? declareResult(signature.result, {"d_", "h_"}) : declareResult(signature.result, {}));
    out << formatv("  ::shardgrad::detail::TangentCall<{0}> {1}({2});\n", entry.resultType, call,
                   functions.backward ? sweeps + names.of(functions.backward) : "nullptr");
    out << eachDifferentiable("  const auto& {5}{0}{6} = {3}.tangent({0}, {5}{0});\n", "");
    chooseDevice(functions);
    const std::string tangents = each([&](const Parameter& p, std::size_t) {
      return p.gradientType.empty() ? "" : argument(p, tangentPrefix + p.name + keptSuffix);
    });
    std::string arguments = after(call + ".tape(), " + call + ".value_place()",
                                  each([&](const Parameter& p, std::size_t) { return argument(p, packed(p)); }));
    arguments = after(after(arguments, tangents), call + ".place()");
    if (functions.backward)
      arguments = after(after(arguments, shadowsInGradient("h_")), shadowsInGradient("d_", entry.parameters.size()));
    out << formatv("  {0}({1});\n", sweeps + names.of(functions.forward), arguments) << agreeOn("value")
        << moveResultInto(gradient, "value");
    if (functions.backward)
      out << "  " << call << ".pull_back_one();\n" << addShares(eachReplicated("{2}.d_{0}, {2}.h_{0}"));
    else out << formatv("  {0}.d_value = std::move({1}.result(){2});\n", gradient, call, entry.hasAux ? ".value" : "");
    out << compareResults(after(gradient + ".value",
                                functions.backward ? eachReplicated("{2}.d_{0}, {2}.h_{0}") : gradient + ".d_value"))
        << endCall(gradient);
  }

  std::string reusableArguments() const {
    return each([](const Parameter& p, std::size_t) {
      return formatv("::shardgrad::detail::reusable_argument<{0}>({1})", p.declaredType, p.name).str();
    });
  }

  // A lambda that calls another generated function on the same arguments, and on any tangents that it is given.
  std::string calling(const Signature& signature) const {
    return formatv("[&](const auto&... {0}) {{ return {1}({2}); }", call, qualified(signature.name),
                   after(reusableArguments(), call + "..."));
  }

  // A lambda that ties the fields of a result that have a prefix.
  std::string tying(const std::string& prefix) const {
    return formatv("[]([[maybe_unused]] auto& {0}) {{ return std::tie({1}); }", call,
                   eachDifferentiable(("{3}." + prefix + "{0}").c_str()));
  }

  // Defines a function that makes one pass of wide sweeps, and gives a lambda that calls it.
  std::string defineWide(const std::string& kind, const std::string& name, const CompiledEntry::Pair& functions,
                         bool hasTangents, Names& names) {
    if (!functions.forward) return "nullptr";
    const Signature signature{dense(kind).result, type(name), "::shardgrad::detail::Directions&", directions};
    const auto eachShadow = [&](const char* format) {
      std::size_t k = 0;
      return each([&](const Parameter& p, std::size_t position) {
        return p.gradientType.empty() ? "" : formatv(format, directions, k++, call, position).str();
      });
    };
    usesDevice = false;
    std::string arguments = after(call + ".tape(), " + call + (hasTangents ? ".value_place()" : ".place()"),
                                  each([&](const Parameter& p, std::size_t) { return argument(p, packed(p)); }));
    if (hasTangents) arguments = after(after(arguments, eachShadow("{0}.tangents[{1}].root()")), call + ".place()");
    if (functions.backward) arguments = after(arguments, eachShadow("{0}.cotangents[{1}].reduced_in({2}.tape(), {3})"));
    if (functions.backward && hasTangents)
      arguments = after(arguments, shadowsInGradient("d_", entry.parameters.size()));

    out << "SG_WRAPPER static " << head(signature, false) << " {\n" << beginCall(dense(kind));
    out << (kind == "hessian" ? declareResult(signature.result) : declareResult(signature.result, {}));
    out << formatv(
        "  {0}.attempt([&] {{\n  ::shardgrad::detail::TangentCall<{1}> {2}({3});\n  {4}({5}, {0}.count, &{0});\n",
        directions, entry.resultType, call, functions.backward ? sweeps + names.of(functions.backward) : "nullptr",
        sweeps + names.of(functions.forward), arguments);
    if (functions.backward) out << "  " << call << (hasTangents ? ".pull_back_one();\n" : ".run_reverse_sweep({});\n");
    out << moveResultInto(gradient, hasTangents ? "value" : "result") << "  });\n"
        << compareResults(gradient + ".value") << endCall(gradient);
    return formatv("[&](auto& {0}) {{ return {1}({2}); }", directions, qualified(signature.name),
                   after(directions, reusableArguments()));
  }

  void defineJacobian(const CompiledEntry& compiled, Names& names) {
    const std::string columns = defineWide("jacobian", "sg_columns", compiled.wideJvp, true, names),
                      rows = defineWide("jacobian", "sg_rows", compiled.wideVjp, false, names);
    out << head(dense("jacobian"), false) << " {\n" << declareResult(dense("jacobian").result, {});
    out << formatv("  ::shardgrad::detail::Jacobians({0}).fill(\n    {1},\n    {2},\n    {3},\n    {4},\n    {5});\n",
                   after(gradient + ", std::tie(" + eachDifferentiable("{2}.J_{0}") + ")", eachDifferentiable("{0}")),
                   calling(tangentSignature("jvp")), calling(vjp()), tying("d_"), columns, rows)
        << "  return " << gradient << ";\n}\n\n";
  }

  void defineHessian(const CompiledEntry& compiled, Names& names) {
    const std::string rows = defineWide("hessian", "sg_curvature", compiled.wideHvp, true, names);
    out << head(dense("hessian"), false) << " {\n" << declareResult(dense("hessian").result);
    out << formatv("  ::shardgrad::detail::fill_hessian({0},\n    {1},\n    {2},\n    {3},\n    {4});\n", gradient,
                   calling(tangentSignature("hvp")), tying("d_"), tying("h_"), after(rows, eachDifferentiable("{0}")))
        << "  return " << gradient << ";\n}\n\n";
  }

  void defineCheck() {
    const std::string passed = reusableArguments();
    const std::string varied =
        each([&](const Parameter& p, std::size_t) { return p.gradientType.empty() ? p.name : p.name + keptSuffix; });
    out << "SG_WRAPPER " << head(checkAgainst(), false) << " {\n";
    out << declareResult(grad().result)
        << formatv("  {0}({1});\n", qualified(gradInto().name), after(gradient, passed));
    out << "  ::shardgrad::detail::FiniteDifferences " << call << ";\n";
    for (const Parameter& p : entry.parameters)
      if (!p.gradientType.empty())
        out << formatv("  auto& {0}{1} = {2}.vary({0}, {3}.d_{0}, {4});\n", p.name, keptSuffix, call, gradient,
                       p.isLocal);
    out << formatv("  return {0}.compare({1}, {2});\n}\n", call, isCollective, after(function, varied));
  }

  const Entry& entry;
  llvm::raw_ostream& out;
  llvm::StringSet<> taken;
  std::string inner, gradient, call, together, function, device, directions, sweeps, tangentPrefix = "tangent_",
                                                                                     keptSuffix = "_kept";
  std::vector<std::string> globals;
  bool isCollective = false, hasOwnCotangents = false, usesDevice = false;
};

} // namespace

void declareEntryPoint(const Entry& entry, llvm::raw_ostream& out) { EntryPointWriter(entry, out).declare(); }

void defineEntryPoint(const CompiledEntry& compiled, Names& names, llvm::StringRef scope, llvm::raw_ostream& out) {
  EntryPointWriter(*compiled.entry, out).define(compiled, names, scope);
}

} // namespace sgc
