#include "Target/Simd/SegmentTerms.h"

#include "Target/Simd/LaneOps.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

// Only for streams that go up one array, an element at a time.
std::optional<std::int64_t> elementsAbove(const Stream& low, const Stream& high) {
  const auto bytes = low.bytesTo(high);
  if (!bytes || low.stride != 1 || high.stride != 1 || low.type != high.type || *bytes % low.step() != 0)
    return std::nullopt;
  return *bytes / low.step();
}

} // namespace

Value* SegmentTerms::after(Value* array, std::int64_t elements, Type type) {
  return b.index(array, b.integer(Scalar::I64, elements), type.size());
}

// Equal terms share an array, which has room for zeros at each end.
void SegmentTerms::keep(const Value* target, Value* term, Value* start, Value* position) {
  Value*& array = arrayOfTerm[term];
  if (!array) {
    if (arrays.size() < arrayOfTerm.size())
      b.within(&declarations, [&] {
        const std::int64_t margin = std::max<std::int64_t>(widestGroup, cacheLine / term->type.size());
        Value* memory = b.local((segmentLength + 2 * margin) * term->type.size())->result();
        memory->name = "terms";
        arrays.push_back(after(memory, margin, term->type));
      });
    array = arrays[arrayOfTerm.size() - 1];
    b.store(Stream{array, 1, term->type}.at(b, start, position), term);
  }
  arrayOfTarget[target] = array;
}

Value* SegmentTerms::sumFor(const Value* target, Type type, Value* length) {
  return b.create<SumArray>({arrayOfTarget[target], length}, type)->result();
}

void SegmentTerms::addToDeferred(const llvm::MapVector<Value*, Stream>& streams, Value* first, Value* length) {
  llvm::SmallVector<std::pair<Value*, Stream>> pending;
  for (const auto& [address, stream] : streams)
    if (stream.isDeferred && stream.stride == 0) b.accumulate(stream.base, sumFor(address, stream.type, length));
    else if (stream.isDeferred) pending.emplace_back(address, stream);
  while (!pending.empty()) {
    auto lowest = pending.front();
    for (const auto& each : pending)
      if (elementsAbove(lowest.second, each.second).value_or(0) < 0) lowest = each;
    llvm::SmallVector<Member> group;
    llvm::erase_if(pending, [&](const auto& each) {
      const auto above = each.first == lowest.first ? 0 : elementsAbove(lowest.second, each.second);
      const bool joins = above && *above <= widestGroup;
      if (joins) group.emplace_back(arrayOfTarget[each.first], *above);
      return joins;
    });
    addGroup(lowest.second, group, first, length);
  }
}

void SegmentTerms::addGroup(const Stream& lowest, llvm::ArrayRef<Member> group, Value* first, Value* length) {
  const Type type = lowest.type;
  const std::int64_t reach = *llvm::max_element(llvm::make_second_range(group));
  const auto used = llvm::make_first_range(group);
  for (Value* array : llvm::SetVector<Value*>(used.begin(), used.end()))
    for (const std::int64_t k : llvm::seq(reach)) {
      b.store(after(array, -k - 1, type), b.zero(type));
      b.store(after(b.index(array, length, type.size()), k, type), b.zero(type));
    }
  For* additions = b.forEach(b.add(length, b.size(reach)), [&](Value* position) {
    Value* sum = nullptr;
    for (const auto& [array, above] : group) {
      Value* term = b.load(b.index(after(array, -above, type), position, type.size()), type);
      sum = sum ? b.add(sum, term) : term;
    }
    b.accumulate(lowest.at(b, first, position), sum);
  });
  additions->independent = true;
}

} // namespace sgc
