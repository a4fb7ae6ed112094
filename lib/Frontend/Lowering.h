// Lowers one C++ function to IR. Every variable starts in memory, and early exits become flags.
#pragma once

#include "Frontend/Unit.h"
#include "IR/Builder.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace sgc {

class Lowering {
public:
  Lowering(Unit& unit, Function* function)
      : unit(unit), ast(unit.ast), function(function), b(unit.module, function->body) {}

  // Functions.cpp
  std::vector<Obstacle> lowerFunction(const clang::FunctionDecl* decl);
  void lowerAsNativeCall(const clang::FunctionDecl* decl, llvm::ArrayRef<Obstacle> obstacles);
  // The function that calls an entry point on the caller's arguments and hands its result back.
  void lowerEntry(const clang::FunctionDecl* decl);
  // Guards.cpp
  void lowerDestruction(clang::QualType type);

private:
  using Expr = clang::Expr;
  using QualType = clang::QualType;
  using Action = llvm::function_ref<void()>;

  // How control may leave a statement, besides at its end.
  enum Exit : std::uint8_t { Breaks = 1, Continues = 2, Returns = 4, Always = 8 };
  using Exits = unsigned;

  struct Cleanup {
    Value* object;
    QualType type;
    Value* onlyIf = nullptr; // flags, in memory
    Value* unless = nullptr;
    Values guards = {};
  };

  struct Scope {
    Block* storage; // where its variables are allocated
    Block* block;   // where it ends
    bool isFullExpression;
    std::vector<Cleanup> cleanups = {};
  };

  // A call, with its arguments already lowered.
  struct Call {
    const clang::FunctionDecl* callee = nullptr; // null if it is called through `pointer`
    Value* pointer = nullptr;
    Value* self = nullptr;
    Values arguments = {};
    llvm::SmallVector<QualType, 4> types = {}; // of the parameters, and of any further arguments
    QualType resultType = {};
    Value* destination = nullptr; // for a class result
    bool isVirtual = false;
  };

  // Functions.cpp
  Call forwardedCall(const clang::FunctionDecl* decl);
  void finishFunction(Value* result);
  void lowerDefinition();
  void bindParameters();
  void initializeMembers(const clang::CXXConstructorDecl* constructor, Values& guards);
  void destroyMembers(const clang::CXXRecordDecl* record);
  // Records an obstacle, and returns a stand-in of the given type.
  Value* unsupported(const llvm::Twine& what, const llvm::Twine& wayOut, Type type = Scalar::Ptr);
  // A string literal, for an error at run time.
  std::string locatedMessage(const llvm::Twine& message) const;
  void at(clang::SourceLocation where);
  Type typeOf(QualType type);

  // Statements.cpp
  Exits lowerStatement(const clang::Stmt* statement);
  Exits lowerScoped(const clang::Stmt* statement);
  Exits lowerSequence(llvm::ArrayRef<const clang::Stmt*> statements);
  Exits lowerIf(const clang::IfStmt* statement);
  Exits lowerSwitch(const clang::SwitchStmt* statement);
  Exits lowerLoop(const clang::Stmt* loop, Value* checkpointBudget = nullptr);
  Exits lowerReturn(const clang::ReturnStmt* statement);
  void declare(const clang::VarDecl* variable);
  Value* condition(const Expr* expression);
  Value* hasLeft(Exits exits);
  void onlyIf(Value* condition, Action action);

  // Objects.cpp
  void inScope(Action action, bool isFullExpression = false, Block* storage = nullptr);
  Value* allocate(const Scope& scope, std::int64_t size, llvm::StringRef name = {});
  Value* allocate(const Scope& scope, QualType type, llvm::StringRef name = {});
  Value* allocateOnHeap(Value* count, QualType type);
  void deallocate(Value* memory, QualType type);
  void atStartOf(Block* outer, Action action);
  Value* makeFlag(llvm::StringRef name);
  Value* temporary(QualType type, llvm::function_ref<void(Value*)> construct, bool outlivesExpression = false);
  void addCleanup(Scope& scope, Cleanup cleanup);
  void initialize(Value* place, const Expr* expression); // a reference's place holds a pointer
  void initialize(Value* place, QualType type, const Expr* expression);
  void initializeFromList(Value* place, QualType type, llvm::ArrayRef<Expr*> items, const Expr* filler,
                          const clang::FieldDecl* unionMember);
  void construct(Value* place, const clang::CXXConstructExpr* expression, QualType whole);
  void forEachScalar(QualType type, const Values& objects, llvm::function_ref<void(Type, const Values&)> visit);
  void copyTrivially(Value* to, Value* from, QualType type);
  void zero(Value* place, QualType type);
  void copyConstruct(Value* place, Value* from, QualType type);
  void destroy(Value* object, QualType type);
  void forEachElement(Value* count, llvm::function_ref<void(Value*)> visit);

  // Guards.cpp
  void guard(Value* object, QualType type, Values& guards, Value* exists = nullptr);
  void guardMembers(Value* object, const clang::CXXRecordDecl* record, Values& guards, Value* exists = nullptr);
  // Calls make(element, index) for each element of an array.
  void constructEach(Value* first, Value* count, QualType type, llvm::function_ref<void(Value*, Value*)> make);
  void dismiss(llvm::ArrayRef<Value*> guards);
  void stopTracking();

  // Addresses.cpp
  Value* address(const Expr* expression);
  Value* variableAddress(const clang::ValueDecl* decl);
  Value* globalAddress(const clang::VarDecl* variable);
  Value* constantTable(const clang::VarDecl* variable);
  Value* functionAddress(const clang::FunctionDecl* decl);
  Value* fieldAddress(Value* object, const clang::FieldDecl* field);
  Value* baseAddress(Value* object, const clang::CXXRecordDecl* derived, QualType base);
  Value* memberThroughPointer(const clang::BinaryOperator* access);
  Value* addressOf(const Expr* operand);
  Value* castPointer(Value* pointer, const clang::CastExpr* cast);
  Value* global(std::string text, bool isConstant);
  Value* threadLocal(const std::string& text);
  Value* thisPointer();

  // Expressions.cpp
  Value* value(const Expr* expression);
  Value* valueOrAddress(const Expr* expression);
  void discard(const Expr* expression);
  const Expr* unwrap(const Expr* expression);
  Value* constant(const Expr* expression);
  Value* lowerCast(const clang::CastExpr* cast);
  Value* lowerUnary(const clang::UnaryOperator* unary);
  Value* lowerBinary(const clang::BinaryOperator* binary);
  Value* arithmetic(clang::BinaryOperatorKind opcode, Value* left, QualType leftType, Value* right, QualType rightType);
  Value* compareThreeWays(const clang::BinaryOperator* comparison); // the ordering's one member
  Value* assign(const clang::BinaryOperator* assignment);
  Value* increment(const clang::UnaryOperator* unary); // the address if prefix, else the old value
  Value* choose(Value* condition, llvm::function_ref<Value*(bool)> arm);
  Value* lowerConditional(const clang::AbstractConditionalOperator* conditional, Value* place);
  Value* lowerNew(const clang::CXXNewExpr* expression);
  void lowerDelete(const clang::CXXDeleteExpr* expression);

  // Calls.cpp
  Value* lowerCall(const clang::CallExpr* expression, Value* destination);
  Value* emitCall(const Call& call);
  Values operandsOf(const Call& call);
  Value* callPrelude(const PreludeCall& call, llvm::ArrayRef<Value*> arguments, Value* destination);
  Value* emitPlainCall(const Call& call);
  Value* lowerIntrinsic(const Call& call);
  Value* lowerStage(const Call& call);
  void admit(Op* primitive, QualType type);
  Value* primitive(std::string rule, llvm::ArrayRef<Value*> arguments, llvm::ArrayRef<QualType> types);

  // Arguments.cpp
  bool runsRightOperandFirst(const clang::BinaryOperator* binary);
  bool runsLastArgumentFirst(llvm::ArrayRef<const Expr*> arguments);
  void addArguments(Call& call, const clang::FunctionProtoType* signature, llvm::ArrayRef<const Expr*> arguments,
                    bool backward);

  // Bytewise.cpp
  bool lowerBytewiseCall(const clang::CallExpr* expression, Value*& result);
  Value* isWithinBytes(Value* place, Type scalar, Value* start, Value* bytes, llvm::StringRef caller);

  // OpenMP.cpp
  void lowerOpenMP(const clang::Stmt* statement);

  // Rules.cpp
  Value* callWithRule(const Call& call);
  void requireLasting(Value* result, Value* argument, const clang::ParmVarDecl* parameter, const std::string& copies);
  // Takes a pointer to each argument and each tangent, and returns a pointer to the result's tangent.
  void lowerPushforward(const clang::FunctionDecl* target, const clang::FunctionDecl* rule);

  // Opaque.cpp
  Value* callNatively(const Call& call, const Refusal* refusal = nullptr);
  Value* emitOpaqueCall(const Call& call, const Refusal* refusal);
  std::string nativeCallText(const Call& call, Op* op);
  std::string handOver(Op* op, Value* operand, QualType type);
  void lowerThrow(const clang::CXXThrowExpr* expression);

  Unit& unit;
  clang::ASTContext& ast;
  Function* function;
  Builder b;
  const clang::FunctionDecl* decl = nullptr;
  std::vector<Obstacle> obstacles;
  std::deque<Scope> scopes;
  unsigned depth = 0;
  bool isInParallelLoop = false;

  llvm::DenseMap<const clang::ValueDecl*, Value*> variables;
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures;
  clang::FieldDecl* capturedThis = nullptr;
  llvm::DenseMap<const clang::OpaqueValueExpr*, Value*> placeholders;
  llvm::DenseMap<const Value*, std::int64_t> erasedSizes; // of what a pointer pointed to before it became void*
  Value *self = nullptr, *resultPlace = nullptr;
  Value* objectBeingInitialized = nullptr; // of the aggregate whose list is being lowered
  Value* defaultMemberThis = nullptr;      // `this` within a default member initialiser
  Value* arrayInitIndex = nullptr;
  Value *returned = nullptr, *broke = nullptr, *continued = nullptr;
};

} // namespace sgc
