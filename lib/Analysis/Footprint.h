// The bytes that an access reaches, over all iterations of the loops around it.
#pragma once

#include "Analysis/PointsTo.h"
#include "Analysis/Polynomial.h"

namespace sgc {

struct Footprint {
  // 0 <= index < count
  struct Axis {
    Value *index, *count;
    const Op* loop = nullptr; // null for the rows or the columns of a matrix

    // No less than the count, if there is any iteration.
    Polynomial bound() const;
  };

  const Op* op;
  Value* root;
  Polynomial offset;
  std::int64_t size;            // of one scalar
  llvm::SmallVector<Axis> axes; // innermost first

  std::optional<Polynomial> row; // where the pointer to it is, from the root

  Footprint(const Op* op, const Access& access);
  // If its root is loaded from an array whose entries all point to allocations of their own, that becomes the root.
  Footprint& throughRows(const PointsTo& pointsTo);
};

// Each is false only if that is proved.

// Whether the second access may reach a byte that the first reached at an earlier time.
bool mayMeetLater(const Footprint& first, const Footprint& second);
// Whether it may do so in a later iteration of one loop around both.
bool mayMeetInLaterIteration(const Footprint& first, const Footprint& second, const Op* loop);

} // namespace sgc
