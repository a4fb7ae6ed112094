#include "Frontend/Compiler/EigenMacros.h"

#include "Frontend/Compiler/MacroText.h"

namespace sgc {
using namespace clang;

namespace {

// Each definition is made when Eigen has defined the first name.
constexpr std::pair<StringRef, StringRef> eigenDefinitions[] = {
    // It has chosen its alignments by then, but no instructions.
    {"EIGEN_DEFAULT_ALIGN_BYTES", "EIGEN_DONT_VECTORIZE"},

    // In place of alloca.
    {"ei_declare_aligned_stack_constructed_variable",
     "ei_declare_aligned_stack_constructed_variable(T, name, count, buffer) "
     "Eigen::internal::scoped_array<T> name##_own((buffer) != 0 ? 0 : (count)); "
     "T* name = (buffer) != 0 ? (T*)(buffer) : name##_own.ptr()"},
    {"ei_declare_local_nested_eval", "ei_declare_local_nested_eval(T, expression, uses, name) "
                                     "typename Eigen::internal::nested_eval<T, uses>::type name(expression)"},
};

constexpr std::pair<StringRef, StringRef> assertion{
    "eigen_plain_assert", R"(eigen_plain_assert(x) ((x) ? void() : __builtin_verbose_trap("Eigen", #x)))"};

class EigenSimplifier : public PPCallbacks {
public:
  EigenSimplifier(Preprocessor& preprocessor, bool keepsAssertions) : preprocessor(preprocessor) {
    if (keepsAssertions) definitions.push_back(assertion);
  }

  void MacroDefined(const Token& name, const MacroDirective* /*directive*/) override {
    for (const auto& [trigger, definition] : definitions)
      if (name.getIdentifierInfo()->getName() == trigger)
        preprocessor.appendDefMacroDirective(preprocessor.getIdentifierInfo(definition.split('(').first),
                                             parseDefinition(definition, preprocessor), name.getLocation());
  }

private:
  Preprocessor& preprocessor;
  llvm::SmallVector<std::pair<StringRef, StringRef>, 4> definitions{ArrayRef(eigenDefinitions)};
};

} // namespace

std::unique_ptr<PPCallbacks> simplifyEigen(Preprocessor& preprocessor, bool keepsAssertions) {
  return std::make_unique<EigenSimplifier>(preprocessor, keepsAssertions);
}

} // namespace sgc
