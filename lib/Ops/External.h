// Calls of code that the tool cannot see: the user's, a library's or the runtime's.
#pragma once

#include "IR/Linkage.h"
#include "Ops/Rules.h"

namespace sgc {

// Why some code is not differentiated, and what to do about it.
struct Refusal {
  struct Cause {
    const Location* location = nullptr;
    llvm::StringRef message;
    ATTRIBUTES(location, message);
  };

  llvm::StringRef message;
  std::vector<Cause> others = {};
  ATTRIBUTES(message, others);
};

// What unseen code gets through one operand.
struct Argument {
  std::int64_t bytes = 0; // of the object that it points to; zero if that is only looked at
  bool readOnly = false;
  llvm::StringRef type = {};
  bool isRuntimeValue = false; // a container, or one of the runtime's parts of one, which the runtime can copy
  bool isOpaque = false; // as a string is: whatever shares its bytes, it holds no derivative and no pointer of ours
  bool keepsPointers = false; // it is a constant vector of numbers
  bool holdsShards = false;
  ATTRIBUTES(bytes, readOnly, type, isRuntimeValue, isOpaque, keepsPointers, holdsShards);

  bool isWritable() const { return bytes != 0 && !readOnly; }
  bool operator==(const Argument&) const = default;
};

struct HandedArgument : Argument {
  Value* value;
  unsigned position;
};

struct ExternalOp : Op {
  OPERANDS(0, Any, inputs);
  std::vector<Argument> arguments;  // for the first operands; the rest are only looked at
  bool castsDown = false;           // it may cast a base class that it is given to the derived one
  const Refusal* refusal = nullptr; // the error, should a derivative reach it

  HandedArgument handed(unsigned position) const;
  llvm::SmallVector<HandedArgument> handed() const;
};

// What is known of a function that has no derivative. With none of these, it may do anything.
struct CallTraits {
  bool pure = false;       // it writes nothing
  bool contained = false;  // it touches nothing but what it is handed
  bool repeatable = false; // it may run again, and all that it changes can be copied
  bool observer = false;   // it may be given values that have derivatives
  bool threadSafe = false; // a body may do this to what it captures
  bool noReturn = false;
  bool collective = false;
  bool varies = false;     // what it returns or writes differs between ranks
  bool adopts = false;     // it may free the memory that an operand points to
  bool constructs = false; // it makes an object at operand 0 that can be copied
  bool destroys = false;   // it ends the object at operand 0
  bool borrows = false;    // it makes a container at operand 0 that does not own its elements
  bool shares = false;     // it copies the sharded container at operand 1
  bool usesTape = false;
  bool neverThrows = false;
  bool throwsReals = false; // as an observer, it puts them in an exception
  bool isConstant = false;  // it gives one value throughout the program
  bool findsStatic = false; // it gives the address of a static variable
  bool usesTeam = false;    // it depends on which of OpenMP's threads makes it, or has constructs for their team
  bool mayUseTeam = false;  // nothing shows that it does not
  ATTRIBUTES(pure, contained, repeatable, observer, threadSafe, noReturn, collective, varies, adopts, constructs,
             destroys, borrows, shares, usesTape, neverThrows, throwsReals, isConstant, findsStatic, usesTeam,
             mayUseTeam);

  bool operator==(const CallTraits&) const = default;
  // Whether it does the same each time that it is handed the same, and nothing else.
  bool isDeterministic() const { return !usesTape && (pure || (repeatable && contained && !collective)); }
};

// A call with no derivative. The activity analysis reports each that would need one.
struct ForeignCall : ExternalOp {
  virtual CallTraits traits() const = 0;

  void declareEffects(Effects& e) const final;
  void forward(Tangents& /*t*/) final {}
  void reverse(Adjoints& /*d*/) final {}
  bool isPassive() const final { return true; }
  bool isWellFormed() const override { return blocks.empty() && arguments.size() <= operands.size(); }
};

// All false for any other op.
CallTraits traitsOf(const Op* op);

// A call of the user's code or of a library, as C++ in which $N is operand N. Without code, it is always an error.
struct NativeCall final : ForeignCall {
  DECLARE_OP;
  llvm::StringRef code;
  CallTraits known;
  llvm::StringRef callee;                // its plain name, if any, to call its result by
  llvm::StringRef declaration;           // that the code needs, for the global scope
  const Symbol* symbol = nullptr;        // if its source can be lowered in its place
  std::int64_t subject = 0;              // the operand that a virtual call depends on
  std::vector<llvm::StringRef> ruledOut; // the identities that branches in front of it have taken
  bool isLastResort = false;             // those are all that have source
  bool catches = false;                  // as an `invoke` does
  ATTRIBUTES(code, known, arguments, castsDown, refusal, callee, declaration, symbol, subject, ruledOut, isLastResort,
             catches);

  CallTraits traits() const override { return known; }
  bool binds(Symbol::Binding binding) const { return symbol && symbol->binding == binding; }
  // Appends a call of the function that does the same.
  Op* callInstead(Builder& b, Function* function) const;
};

inline bool isAlwaysError(const Op* op) { return op->is<NativeCall>() && op->as<NativeCall>()->code.empty(); }

enum class RuntimeFunction : std::uint8_t {
#define RUNTIME(name, ...) name,
#include "Ops/Runtime.def"
};

constexpr llvm::StringRef namesOf(RuntimeFunction /*function*/) {
  return
#define RUNTIME(name, ...) #name ", "
#include "Ops/Runtime.def"
      ;
}

// What a function takes besides its operands. `OfTape` is a method of the tape.
enum class RuntimeContext : std::uint8_t { Nothing, Tape, OfTape };

// Runtime.def has each function's signature.
struct RuntimeCall final : ForeignCall {
  DECLARE_OP;
  RuntimeFunction function = {};
  llvm::StringRef type; // of the object that its first pointer leads to, for the functions that take any
  ATTRIBUTES(function, type, arguments);

  RuntimeContext context() const;
  CallTraits traits() const override;
  bool isWellFormed() const override;
};

RuntimeCall* callRuntime(Builder& b, RuntimeFunction function, llvm::ArrayRef<Value*> operands = {},
                         std::optional<Type> result = {});
bool isCallOf(const Op* op, std::initializer_list<RuntimeFunction> functions);
inline bool isRecall(const Op* op) {
  using enum RuntimeFunction;
  return isCallOf(op, {recall, recall_scalar, recall_object});
}

} // namespace sgc
