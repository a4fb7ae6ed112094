#include "Analysis/GlobalsRead.h"

#include "Analysis/Aliasing.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

std::vector<std::string> globalsReadBy(Function* entry) {
  using Globals = llvm::SetVector<llvm::StringRef>;
  Globals read;
  llvm::DenseMap<const Value*, Globals> sources;
  const auto sourcesOf = [&](const Values& values) {
    Globals all;
    for (const Value* value : values) all.set_union(sources.lookup(value));
    return all;
  };
  for (const Function* function : reachableFrom(entry)) {
    walk(function->body, [&](const Op* op) {
      Globals used = sourcesOf(op->operands);
      if (const GlobalVariable* global = op->as<GlobalVariable>(); global && !global->constant && !global->standard)
        used.insert(global->name.ltrim(':'));
      if (used.empty() || (op->is<Store>() && rootOf(op->as<Store>()->address())->definedBy<Global>())) return;
      if (op->isPure() || op->effect() == Effect::Read || op->is<Deliver>() || traitsOf(op).observer ||
          traitsOf(op).threadSafe)
        for (const Value* result : op->results) sources[result] = used;
      else read.set_union(used);
    });
    walk(function->body, [&](const Op* op) {
      for (const Block* block : op->blocks) read.set_union(sourcesOf(block->yields));
    });
    read.set_union(sourcesOf(function->body->yields));
  }
  return {read.begin(), read.end()};
}

} // namespace sgc
