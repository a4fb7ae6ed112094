#include "Analysis/GlobalsRead.h"
#include "Analysis/Placement.h"
#include "Target/Cpp/EntryPointText.h"
#include "Target/Cpp/EntryPoints.h"
#include "Target/Cuda/Launch.h"

namespace sgc {
namespace {

class EntryPointDefiner : EntryPointText {
public:
  EntryPointDefiner(const Entry& entry, llvm::raw_ostream& out) : EntryPointText(entry, out) {}

  void define(const CompiledEntry& compiled, Names& names, llvm::StringRef scope) {
    sweeps = formatv("::shardgrad::detail::{0}::", scope);
    isCollective = mayRunOperations(entry.function, entry.takesShards);
    hasOwnCotangents = keepsOwnCotangents(entry.function);
    watchesArguments = compiled.mayChangeArguments;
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
  std::string eachReplicated(const char* format) const { return eachDifferentiable(format, ", ", false); }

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
    writeSweep(names.of(functions.forward), after(after(call + ".tape(), " + call + ".place()", arguments),
                                                  keepsArguments ? ownShadows : shadowsInGradient("d_")));
    out << agreeOn("result");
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

  void writeSweep(const std::string& sweep, const std::string& arguments) {
    const auto ifWatching = [&](const char* format) { return watchesArguments ? eachDifferentiable(format, "") : ""; };
    out << ifWatching("  const ::shardgrad::detail::Unchanged<decltype({0})> {3}_{1}{6}({0}, \"{0}\");\n")
        << formatv("  {0}({1});\n", sweeps + sweep, arguments) << ifWatching("  {3}_{1}{6}.confirm();\n");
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
    writeSweep(names.of(sweep), after(call + ".tape(), " + call + ".place()", arguments));
    out << agreeOn("result") << compareResults(call + ".result()" + (entry.hasAux ? ".value" : ""))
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
    writeSweep(names.of(functions.forward), arguments);
    out << agreeOn("value") << moveResultInto(gradient, "value");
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
    out << formatv("  {0}.attempt([&] {{\n  ::shardgrad::detail::TangentCall<{1}> {2}({3});\n", directions,
                   entry.resultType, call, functions.backward ? sweeps + names.of(functions.backward) : "nullptr");
    writeSweep(names.of(functions.forward), formatv("{0}, {1}.count, &{1}", arguments, directions));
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

  const std::string together = unused("together"), device = unused("device"), directions = unused("directions");
  std::string sweeps;
  std::vector<std::string> globals;
  bool isCollective = false, hasOwnCotangents = false, usesDevice = false, watchesArguments = false;
};

} // namespace

void defineEntryPoint(const CompiledEntry& compiled, Names& names, llvm::StringRef scope, llvm::raw_ostream& out) {
  EntryPointDefiner(*compiled.entry, out).define(compiled, names, scope);
}

} // namespace sgc
