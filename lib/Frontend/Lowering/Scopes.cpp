#include "Frontend/Lowering/Scopes.h"

namespace sgc {
using namespace clang;

void Scopes::inBlock(llvm::function_ref<void()> lower, Block* storage) {
  open.push_back({storage ? storage : b.block, b.block, false});
  lower();
  const auto cleanups = std::exchange(innermost().cleanups, {});
  for (const auto& cleanup : llvm::reverse(cleanups)) cleanup();
  open.pop_back();
}

void Scopes::inFullExpression(llvm::function_ref<void()> lower) {
  inBlock([&] {
    innermost().isFullExpression = true;
    lower();
  });
}

Scope& Scopes::innermostBlock() {
  return *llvm::find_if(llvm::reverse(open), [](const Scope& each) { return !each.isFullExpression; });
}

void Scopes::beforeStatementIn(Block* outer, llvm::function_ref<void()> lower) {
  if (outer == b.block) return lower();
  Op* statement = outer->ops.back();
  outer->ops.pop_back();
  b.within(outer, lower);
  outer->append(statement);
}

Value* Scopes::allocate(std::int64_t size, StringRef name, const Scope* scope) {
  Value* place = nullptr;
  beforeStatementIn((scope ? *scope : innermost()).storage, [&] { place = b.local(size)->result(); });
  place->name = name;
  return place;
}

Value* Scopes::allocate(QualType type, StringRef name, const Scope* scope) {
  Value* place = allocate(unit.sizeOf(type), name, scope);
  localAt(place)->layout = unit.objectLayouts.of(type);
  return unit.sourceTypes.tag(place, type);
}

Value* Scopes::makeFlag(StringRef name, const Scope* scope) {
  Value* flag = allocate(1, name, scope);
  localAt(flag)->zeroed = true;
  return flag;
}

} // namespace sgc
