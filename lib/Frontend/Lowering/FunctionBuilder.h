// Appends ops to the function being lowered, and knows where in the source that is. It lowers nothing itself: each
// other file in this folder is a set of functions that take one.
#pragma once

#include "Frontend/Lowering/Scopes.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

namespace sgc {

// What names and placeholders in the source stand for.
struct Environment {
  llvm::DenseMap<const clang::ValueDecl*, Value*> variables; // their addresses
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures;
  clang::FieldDecl* capturedThis = nullptr;
  llvm::DenseMap<const clang::OpaqueValueExpr*, Value*> placeholders;
  Value* self = nullptr;
  Value* objectBeingInitialized = nullptr; // of the aggregate whose list is being lowered
  Value* defaultMemberThis = nullptr;      // `this` within a default member initialiser
  Value* arrayInitIndex = nullptr;
  llvm::DenseMap<const clang::Expr*, Value*> arrayLengths; // of variable-length arrays: their addresses
  const clang::Expr* assignmentTarget = nullptr;           // which is written and not read
  const clang::Expr* addressTaken = nullptr;               // which may be just past the end of an array
  std::optional<DynamicType> base;                         // that a constructor is now initialising

  [[nodiscard]] llvm::SaveAndRestore<Value*> bindThisFor(const clang::Expr* expression) {
    return {defaultMemberThis,
            llvm::isa<clang::CXXDefaultInitExpr>(expression) ? objectBeingInitialized : defaultMemberThis};
  }
};

class FunctionBuilder : public Builder {
public:
  Unit& unit;
  clang::ASTContext& ast;
  Function* function;
  const clang::FunctionDecl* decl = nullptr; // whose source is being lowered, if any
  Scopes scopes{*this, unit};
  Environment names;
  Findings findings;
  llvm::DenseMap<const Value*, std::int64_t> erasedSizes; // of what a pointer pointed to before it became void*
  unsigned expressionDepth = 0;

  FunctionBuilder(Unit& unit, Function* function)
      : Builder(unit.module, function->body), unit(unit), ast(unit.ast), function(function) {}

  bool isInUserCode() const { return decl && !isLibrary(decl); }
  void at(clang::SourceLocation where);
  void preferNative() { findings.prefersNative = true; }
  // Each records an obstacle, and returns a stand-in of the given type.
  Value* unsupported(const llvm::Twine& what, const llvm::Twine& wayOut, Type type = Scalar::Ptr);
  Value* unsupported(const clang::Expr* expression, Type type = Scalar::Ptr);
  Type typeOf(clang::QualType type);

  // A call that has only C++ text, in which $N is operand N.
  NativeCall* native(const llvm::Twine& code, CallTraits traits, llvm::ArrayRef<Value*> operands = {},
                     llvm::ArrayRef<Type> results = {});

  // `arm` lowers one side, and returns null if it gives nothing, as a throw does.
  Value* choose(Value* condition, llvm::function_ref<Value*(bool)> arm);
  void forEachElement(Value* count, llvm::function_ref<void(Value*)> visit);
};

// A function that has no source. `fill` adds any parameters that it lacks, and returns its result or null.
Function* synthesize(Unit& unit, Function* function, llvm::function_ref<Value*(FunctionBuilder&)> fill);

} // namespace sgc
