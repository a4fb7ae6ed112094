#include "IR/Clone.h"

namespace sgc {

Value* Cloner::operator[](Value* value) const {
  value = resolved(value);
  Value* copy = copies.lookup(value);
  return copy ? copy : value;
}

const Location* Cloner::inlined(const Location* location) {
  if (!location || !callSite) return location ? location : callSite;
  if (const Location* known = locations.lookup(location)) return known;
  Location copy = *location;
  copy.caller = inlined(location->caller);
  return locations[location] = module.keep(copy);
}

Op* Cloner::clone(const Op* op, Block* into) {
  Op* copy = module.addOp(op->info().copy(*op));
  copy->results.clear();
  copy->blocks.clear();
  copy->location = inlined(op->location);
  for (Value*& operand : copy->operands) operand = (*this)[operand];
  into->append(copy);
  for (const Block* nested : op->blocks) cloneBlock(nested, module.addBlock(copy));
  for (const Value* result : op->results) {
    map(result, module.addResult(copy, result->type));
    copy->results.back()->pointee = result->pointee;
  }
  return copy;
}

Values Cloner::cloneOps(const Block* from, Block* into) {
  for (const Op* op : from->ops) clone(op, into);
  Values yields;
  for (Value* yield : from->yields) yields.push_back((*this)[yield]);
  return yields;
}

void Cloner::cloneBlock(const Block* from, Block* into) {
  for (const Value* argument : from->arguments) {
    map(argument, module.addArgument(into, argument->type));
    into->arguments.back()->pointee = argument->pointee;
  }
  into->yields = cloneOps(from, into);
}

} // namespace sgc
