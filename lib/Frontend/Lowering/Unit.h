// A translation unit on its way to IR: which functions are lowered, and what they have in common.
#pragma once

#include "Frontend/AST/Library.h"
#include "Frontend/AST/SourceFacts.h"
#include "Frontend/AST/Spelling.h"
#include "Frontend/AST/Versions.h"
#include "Frontend/Lowering/Boundary.h"
#include "Frontend/Lowering/ObjectLayouts.h"
#include "Frontend/Lowering/SourceTypes.h"
#include "IR/Diagnostics.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

// A call of a prelude function. Its arguments are placeholders, to be bound to IR values.
struct PreludeCall {
  const clang::Expr* call = nullptr; // null if no overload fits
  llvm::SmallVector<const clang::OpaqueValueExpr*, 4> placeholders;
};

// A construct that the frontend cannot lower.
struct Obstacle {
  const Location* location;
  std::string message;
};

class Unit {
public:
  clang::Sema& sema;
  clang::ASTContext& ast;
  Module& module;
  Diagnostics& diagnostics;
  Speller spell;
  Boundary boundary{spell};
  ObjectLayouts objectLayouts{ast, module};
  SourceTypes sourceTypes;
  SourceFacts facts;
  // Unless this is the file with the entry points: its path, and the keys of the functions that have rules there.
  std::string home;
  llvm::StringSet<> keysWithRules;
  // Whether the real compiler evaluates a call's last argument first, and the first call where that may show.
  bool argumentsRunBackward = false;
  const Location* orderMattersAt = nullptr;
  bool readsCapacity = false; // of a vector, which must then grow as the library's does
  llvm::DenseMap<const clang::FunctionDecl*, const clang::FunctionDecl*> pullbacks, pushforwards; // by canonical decl
  // The layouts that the IR depends on, which generated code checks: sizes and alignments, and offsets of members.
  mutable llvm::SetVector<const clang::Type*> sizesUsed;
  llvm::SetVector<const clang::RecordDecl*> offsetsUsed;

  Unit(clang::Sema& sema, Module& module, Diagnostics& diagnostics)
      : sema(sema), ast(sema.Context), module(module), diagnostics(diagnostics), spell(sema) {}

  // The IR for a function: its parameters at once, and its body once `lowerPending` has run.
  // Classes are passed by pointer. A place for a class result comes first, then `this`.
  Function* functionFor(const clang::FunctionDecl* decl);
  // Lowers all that was asked for. A function with an obstacle becomes a native call, which is an error only if a
  // derivative reaches it. If generated code cannot name the function, the obstacle passes to its callers.
  void lowerPending();

  std::vector<const clang::FunctionDecl*> loweredFunctions() const;
  bool lowersSourceOf(const clang::FunctionDecl* decl) const;

  // A type that is a reference stands for an lvalue or xvalue, and any other for a prvalue.
  PreludeCall preludeCall(ModelName name, llvm::ArrayRef<clang::QualType> arguments,
                          llvm::ArrayRef<clang::TemplateArgument> explicitArguments = {});
  // The prelude's replacement for a function. Its arguments are `this`, as a pointer, and then the parameters.
  const PreludeCall* modelOf(const clang::FunctionDecl* decl);

  // The function that destroys an object of this type, for a guard to call.
  Function* destructorOf(clang::QualType type);

  const Location* locate(clang::SourceLocation where, const clang::FunctionDecl* function);
  std::optional<Type> scalarType(clang::QualType type) const;
  // Also a stand-in for the scalars that the IR lacks.
  Type passedAs(clang::QualType type) const;
  std::int64_t sizeOf(clang::QualType type) const;

private:
  struct Lowered {
    const clang::FunctionDecl* decl;
    Function* function;
    std::vector<Obstacle> obstacles = {};
  };

  const clang::DeclContext* preludeGroup(llvm::StringRef name);
  void passObstaclesToCallers();

  std::deque<Lowered> lowered;
  std::size_t done = 0;
  llvm::DenseMap<const clang::FunctionDecl*, Function*> functions;
  llvm::DenseMap<const clang::Type*, Function*> destructors;
  std::map<const clang::FunctionDecl*, PreludeCall> models;
};

} // namespace sgc
