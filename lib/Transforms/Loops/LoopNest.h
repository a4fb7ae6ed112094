// Addresses that move by a fixed step in each of one or two nested counted loops.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// base + i * strides[0] + j * strides[1], with strides in elements.
struct Affine {
  Value* base;
  std::array<Value*, 2> strides;
};

// Whether the value is computed from the index of a loop or a stage, by arithmetic and loads.
bool dependsOnIndex(const Value* value, const Op* loop);

// A loop over j, and maybe one over i around it.
class Nest {
public:
  // The builder must be in front of both loops. What it builds in vain is left for dead code removal.
  Nest(Builder& b, const For* outer, const For* inner) : b(b), loops{outer, inner}, outermost(outer ? outer : inner) {}

  std::optional<Affine> address(Value* pointer, std::int64_t size);
  std::optional<Affine> integer(Value* value);

private:
  Value* zero() { return b.zero(Scalar::I64); }

  Builder& b;
  std::array<const For*, 2> loops;
  const Op* outermost;
};

} // namespace sgc
