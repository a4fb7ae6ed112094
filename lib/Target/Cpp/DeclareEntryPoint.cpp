#include "Target/Cpp/EntryPointText.h"
#include "Target/Cpp/EntryPoints.h"

namespace sgc {
namespace {

class EntryPointDeclarer : EntryPointText {
public:
  EntryPointDeclarer(const Entry& entry, llvm::raw_ostream& out) : EntryPointText(entry, out) {}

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

private:
  std::string valueFields() const {
    return "  " + valueType() + " value{};\n" +
           (entry.hasAux ? "  decltype(" + entry.resultType + "::aux) aux{};\n" : "");
  }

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

  std::string forwardedArguments() const {
    return each(
        [](const Parameter& p, std::size_t) { return formatv("std::forward<decltype({0})>({0})", p.name).str(); });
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
};

} // namespace

void declareEntryPoint(const Entry& entry, llvm::raw_ostream& out) { EntryPointDeclarer(entry, out).declare(); }

} // namespace sgc
