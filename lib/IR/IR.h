// Structured SSA over untyped memory. Ops.def lists the ops.
#pragma once

#include "IR/Type.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringSet.h>

#include <bit>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace sgc {

struct Block;
struct Function;
struct Op;

enum class Kind : std::uint8_t {
#define OP(kind, ...) kind,
#include "IR/Ops.def"
};

enum class Flag : std::uint8_t {
#define FLAG(name, ...) name,
#include "IR/Flags.def"
};

enum class Effect : std::uint8_t { None, Allocate, Read, Write, Nested, Unknown };

struct OpInfo {
  llvm::StringRef spelling;
  Effect effect;
  int operands;
};
llvm::ArrayRef<OpInfo> opTable();

enum class Schedule : std::uint8_t { Chunks, Tasks, Branches };

// Where a `contract` op's pointers are among its operands. Each is followed by its two strides.
enum ContractOperand : std::uint8_t { ContractTarget = 2, ContractLeft = 5, ContractRight = 8 };

// Which kinds of real a block of memory holds.
enum Reals : std::uint8_t { Doubles = 1, Floats = 2 };

// The site at which `accumulate` exposes its total, until its stage has run.
inline constexpr std::int64_t totalsSite = -1;

struct Location {
  llvm::StringRef file, function;
  unsigned line = 0, column = 0;
  unsigned frontendId = 0; // how the frontend finds it again
  bool inLibrary = false;
  const Location* caller = nullptr; // where it was inlined
};

// The innermost place in the user's own source, if there is one.
const Location* userLocation(const Location* location);

// Why some code is not differentiated, and what to do about it. Further causes have their own places.
struct Refusal {
  std::string message;
  std::vector<std::pair<const Location*, std::string>> others = {};
};

// What an allocation must know of its C++ type, besides the size.
struct ObjectLayout {
  // A base class, and the object that a cast from it can reach.
  struct Base {
    std::int64_t offset, size, derivedOffset, derivedSize;
  };

  std::int64_t alignment = 0; // zero unless it is more than `operator new` gives
  std::vector<Base> bases = {};
};

struct Value {
  Type type;
  Op* op = nullptr;       // null for a block argument
  Block* owner = nullptr; // only for a block argument
  llvm::StringRef name;
  // There are no use lists: a pass points a value at its replacement, and `resolveUses` rewrites the operands.
  Value* replacement = nullptr;

  Block* block() const; // null for a constant
  bool isConstant() const;
  Op* definedBy(Kind kind) const;
  std::optional<std::int64_t> integer() const; // of a constant that is not real
  std::optional<double> real() const;
};

using Values = llvm::SmallVector<Value*, 4>;

struct Op {
  Kind kind = Kind::Const;
  std::uint64_t flags = 0;
  Values operands;
  Values results;
  llvm::SmallVector<Block*, 0> blocks;
  std::int64_t imm = 0;
  llvm::StringRef text;
  llvm::SmallVector<std::int64_t, 0> numbers;
  // Each operand's C++ type. primitive: empty if a custom rule takes it as data. opaque: empty unless it is a container
  // or one of the runtime's parts of one.
  llvm::SmallVector<llvm::StringRef, 0> types;
  Function* callee = nullptr;
  const Refusal* refusal = nullptr;     // opaque: the error, should a derivative reach it
  const ObjectLayout* layout = nullptr; // allocation or delete, if there is anything to say
  const Location* location = nullptr;
  Block* parent = nullptr;

  bool is(Kind other) const { return kind == other; }
  bool has(Flag flag) const { return (flags >> static_cast<int>(flag) & 1U) != 0; }
  Op* set(Flag flag, bool on = true) {
    const std::uint64_t bit = std::uint64_t{1} << static_cast<int>(flag);
    flags = on ? flags | bit : flags & ~bit;
    return this;
  }
  const OpInfo& info() const { return opTable()[static_cast<int>(kind)]; }
  Effect effect() const { return has(Flag::Pure) ? Effect::Read : info().effect; }
  Value* result() const { return results.front(); }
  Block* body() const { return blocks.front(); }
  std::int64_t alignment() const { return layout ? layout->alignment : 0; }
  bool isLoop() const { return is(Kind::For) || is(Kind::Loop); }
  bool repeats() const { return isLoop() || is(Kind::Stage); }

  // Of a load, store or accumulate.
  Type accessType() const { return is(Kind::Load) ? result()->type : operands[1]->type; }
  Value* mask() const;
  // Of those, a contract or a delete: the pointer that it reads or, if it writes, writes.
  Value* address() const { return operands[is(Kind::Contract) ? ContractTarget : 0]; }

  // Of a loop: what it carries, at each of the four places where carried value k appears.
  Value*& initial(unsigned k) { return operands[k + (is(Kind::For) ? 1 : 0)]; }
  Value* carried(unsigned k) const;
  Value*& next(unsigned k) const;
};

struct Block {
  Values arguments;
  std::vector<Op*> ops;
  Values yields;
  Op* parent = nullptr; // null for a function's body

  void append(Op* op) {
    op->parent = this;
    ops.push_back(op);
  }
  void prepend(Op* op) {
    op->parent = this;
    ops.insert(ops.begin(), op);
  }
  Block* outer() const { return parent ? parent->parent : nullptr; }
};

struct Function {
  std::string name;
  Block* body = nullptr;
  const Location* location = nullptr;
  // An entry point takes a pointer to each argument; these are the ones with a derivative.
  bool isEntry = false;
  std::vector<bool> differentiable;
};

// Owns everything above. Nothing is freed before the module is.
class Module {
public:
  std::vector<Function*> functions;

  Function* addFunction(llvm::StringRef name); // made unique if need be
  Op* makeOp(Kind kind) { return &ops.emplace_back(Op{.kind = kind}); }
  // Equal constants are one value, which is in scope everywhere.
  Value* constant(Type type, std::int64_t bits);
  Block* addBlock(Op* parent);
  Value* addResult(Op* op, Type type, llvm::StringRef name = {});
  Value* addArgument(Block* block, Type type, llvm::StringRef name = {});
  // Makes `loop` carry one more value, whose next value is at first itself. Returns its position.
  unsigned addCarried(Op* loop, Value* initial, llvm::StringRef name = {});
  std::int64_t freshNumber() { return ++lastNumber; }
  static void removeCarried(Op* loop, unsigned k);
  const Location* keep(const Location& location) { return &locations.emplace_back(location); }
  const Refusal* keep(Refusal refusal) { return &refusals.emplace_back(std::move(refusal)); }
  const ObjectLayout* keep(ObjectLayout layout) { return &layouts.emplace_back(std::move(layout)); }
  llvm::StringRef keep(std::string text) { return strings.emplace_back(std::move(text)); }

private:
  std::deque<Function> allFunctions;
  llvm::StringSet<> functionNames;
  llvm::DenseMap<std::pair<int, std::int64_t>, Value*> constants;
  std::int64_t lastNumber = 0;
  std::deque<Op> ops;
  std::deque<Block> blocks;
  std::deque<Value> values;
  std::deque<Location> locations;
  std::deque<Refusal> refusals;
  std::deque<ObjectLayout> layouts;
  std::deque<std::string> strings;
};

// Visits ops in program order, each before those it holds.
void walk(const Block* block, llvm::function_ref<void(Op*)> visit);
bool anyOp(const Block* block, llvm::function_ref<bool(Op*)> test);
std::size_t countOps(const Block* block);
// Visits every operand and yield in the block, nested ones included.
void forEachUse(Block* block, llvm::function_ref<void(Value*&, Block*)> visit);

Value* resolved(Value* value);
void resolveUses(Block* block);

bool isInside(const Block* block, const Op* ancestor);
inline bool isInside(const Value* value, const Op* ancestor) { return isInside(value->block(), ancestor); }
Op* enclosingStage(const Block* block);
bool isInLoop(const Block* block);

// The functions that `root` may call, itself first.
std::vector<Function*> reachableFrom(Function* root);

} // namespace sgc
