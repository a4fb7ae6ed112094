#include "IR/Attributes.h"

#include <llvm/ADT/StringExtras.h>

#include <deque>

namespace sgc {
namespace {

std::deque<OpInfo>& registry() {
  static std::deque<OpInfo> all;
  return all;
}

Values accessedPointers(const Op& op, bool reads) {
  Values pointers;
  for (const Access& access : op.effects().accesses)
    if ((access.mode == Access::Read) == reads) pointers.push_back(access.pointer);
  return pointers;
}

} // namespace

const OpInfo& OpInfo::add(OpInfo info) {
  info.number = registry().size();
  return registry().emplace_back(std::move(info));
}

const OpInfo* OpInfo::named(llvm::StringRef name) {
  const auto found = llvm::find_if(registry(), [&](const OpInfo& each) { return each.name == name; });
  return found == registry().end() ? nullptr : &*found;
}

// The same pointer may be several operands, which are in the order of their accesses.
std::optional<Access> Op::readThrough(unsigned position) const {
  auto earlier = llvm::count(llvm::ArrayRef(operands).take_front(position), operands[position]);
  for (const Access& access : effects().accesses)
    if (access.pointer == operands[position] && earlier-- == 0)
      return access.mode == Access::Read ? std::optional(access) : std::nullopt;
  return std::nullopt;
}

Values Op::readPointers() const { return accessedPointers(*this, true); }

Values Op::writtenPointers() const { return accessedPointers(*this, false); }

llvm::SmallVector<llvm::StringRef> splitNames(llvm::StringRef names) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::SplitString(names, parts, ", ");
  return parts;
}

} // namespace sgc
