// Gives a variable to each value that needs one. Values of one name share a variable wherever their lives allow, so a
// sum reads `total += x`, as it did in the source. This is linear-scan register allocation, with names for registers.
#pragma once

#include "Target/Cpp/Inlining.h"
#include "Target/Cpp/Names.h"

#include <set>

namespace sgc {

struct Variable {
  std::string name; // a placeholder
  std::string type;
  const Op* lambda;          // the stage or the outlined op that declares it
  const Variable* savedFrom; // in the forward sweep, if this is for what was saved from it
  bool isShareable;
  bool isShared = false;
  bool isDeclared = false; // at the point that is being written
  std::set<int> reads = {};
};

// It spans a file's functions, so that a reverse sweep can use the names of its forward sweep.
class Variables {
public:
  Variables(const Pointees& pointees, Names& names) : pointees(pointees), names(names) {}

  void assign(const Function& function, const Inlining& plan, llvm::function_ref<std::string(const Value*)> types);
  Variable& of(const Value* value) const { return *variables.at(value); }

private:
  void assignWithin(const Block* block);
  void assignResults(const Op* op, bool mayShare);
  void assignMembers(const Outlined* part);
  Variable& choose(const Value* value, std::optional<int> freeAfter, llvm::ArrayRef<Variable*> taken = {});
  std::string wantedName(const Value* value);
  bool isFreeAfter(const Variable& variable, int position) const;
  void hold(Variable& variable, const Value* value);

  const Pointees& pointees;
  Names& names;
  std::deque<Variable> all;
  llvm::DenseMap<const Value*, Variable*> variables;

  const Inlining* inlining = nullptr;
  llvm::function_ref<std::string(const Value*)> typeOf;
  llvm::StringSet<> given; // the names that values have, which made-up ones must leave to them
  llvm::StringMap<std::vector<Variable*>> visible;
  std::vector<std::vector<Variable*>*> declared;
  std::vector<std::pair<int, int>> otherArms; // the positions that do not run if the present op does
};

} // namespace sgc
