#pragma once

#include "Ops/Ops.h"

namespace sgc {

NAMED_ENUM(UseKind, read, follow, write, add, array);

// Offers a kernel to the stage that takes its result. The attributes are those of `Kernel` in
// <shardgrad/device/kernel.h>, where numbers are positions among the inputs.
//
// The function takes the number of a step, the element's frame and its index, the origin of its arrays, a window for
// each use, and the first `passed` inputs. It gives false if the element needs more memory, or the host.
struct Launch final : GeneratedOp {
  struct Use {
    UseKind kind = {};
    std::int64_t input = 0, scalarSize = 0, itemSize = 0;
    ATTRIBUTES(kind, input, scalarSize, itemSize);
    bool operator==(const Use&) const = default;
  };
  struct Product {
    std::vector<std::int64_t> counts, target, left, right;
    bool ofFloats = false, orZero = false, followsDirectly = false;
    ATTRIBUTES(counts, target, left, right, ofFloats, orZero, followsDirectly);
    bool operator==(const Product&) const = default;
  };
  static constexpr unsigned firstWindow = 4;

  DECLARE_OP;
  OPERANDS(0, Any, inputs);
  Function* function = nullptr;
  std::int64_t number = 0; // that no other kernel has
  std::vector<Use> uses;
  std::vector<Product> products;
  std::int64_t sums = 0, passed = 0, frameWords = 0;
  ATTRIBUTES(function, number, uses, products, sums, passed, frameWords);

  std::string name() const { return "kernel_" + std::to_string(number); }
  void declareEffects(Effects& e) const override { e.isOrdered(), e.writesUnlisted = true; }
  bool isWellFormed() const override {
    return function && results.size() == 1 && function->body->arguments.size() == firstWindow + uses.size() + passed;
  }
  Function* referencedFunction() const override { return function; }
};

std::vector<const Launch*> launchesIn(llvm::ArrayRef<Function*> functions);
// `root` may be null.
bool launchesKernels(Function* root);

} // namespace sgc
