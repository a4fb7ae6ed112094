// What the rules of both modes ask, answered from the analyses.
#pragma once

#include "AD/Limits.h"
#include "AD/Shadows.h"

namespace sgc {

// `Mode` is Tangents or Adjoints.
template <class Mode> class Differentiation : public Mode {
public:
  Differentiation(Builder& b, Diagnostics& diagnostics, const Activity& activity, const Shadows& shadows,
                  const Limits& limits)
      : Mode(b, diagnostics), activity(activity), shadows(shadows), limits(limits) {}

  bool isActive(const Value* real) const final { return activity.isActive(real); }
  bool pointsToActive(const Value* pointer) const final { return activity.at(pointer) != nullptr; }
  Value* shadowOf(const Value* pointer) const final { return shadows.find(pointer); }
  bool mayPointToData(const Value* pointer) const final { return activity.mayPointToData(pointer); }

  Value* times(Value* d, Value* partial) final { return limits.product(this->b, d, partial); }
  Value* checkLimit(Value* term, Value* d, const Op& op, unsigned position, Value* partial) final {
    return limits.correct(this->b, term, d, &op, position, partial);
  }
  Value* transposeLimit(Value* d, const Limit& limit) final { return limits.transpose(this->b, d, &limit); }

protected:
  ~Differentiation() = default;

  const Activity& activity;
  const Shadows& shadows;
  const Limits& limits;
};

} // namespace sgc
