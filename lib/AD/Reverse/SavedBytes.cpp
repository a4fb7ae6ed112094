#include "AD/Reverse/SavedBytes.h"

#include "Analysis/ValueNames.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <set>

namespace sgc {
namespace {

std::int64_t bytesOf(const Push* push) {
  std::int64_t bytes = 0;
  for (const Value* value : push->values()) bytes += value->type.size();
  return bytes;
}

// Null for nothing.
Value* bytesOfOneRun(Estimator& estimate, Builder& b, const Op* op) {
  if (const Push* push = op->as<Push>()) return estimate.number(static_cast<double>(bytesOf(push)));
  const Allocate* memory = op->is<Allocate>() ? allocatedIn(Region::tape, op->result()) : nullptr;
  return memory ? b.mul(estimate.count(memory->count()), estimate.number(static_cast<double>(memory->size))) : nullptr;
}

std::string describeBytes(double bytes) {
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; bytes >= 1e4 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return bytes == 1 ? "1 byte" : llvm::formatv("{0:F0} {1}", bytes, units[unit]).str();
}

class SavingReporter {
public:
  SavingReporter(Module& module, llvm::ArrayRef<Function*> sweeps, llvm::StringRef title, Diagnostics& diagnostics)
      : b(module, &discarded), pointees(sweeps), title(title), diagnostics(diagnostics) {}

  void visit(const Op* op) {
    if (repeats(op)) reportPushes(op);
    const Allocate* memory = op->is<Allocate>() ? allocatedIn(Region::tape, op->result()) : nullptr;
    if (!memory) return;
    const std::string amount = inAll(op->parent, [&](Estimator& estimate) { return bytesOfOneRun(estimate, b, op); });
    const bool isSmall = memory->count()->isConstant() && memory->size * memory->count()->bits <= 64;
    if (isSmall && !isInLoop(op->parent)) return;
    say(op, (memory->zeroed   ? "keeps the cotangents of this memory"
             : memory->isCopy ? "saves a copy of what this reads"
                              : "keeps this memory") +
                amount);
  }

private:
  void say(const Op* op, const std::string& text) { diagnostics.remark(op->location, title.str() + " " + text); }

  // Of all runs of the block, if the sizes are constants.
  std::string inAll(const Block* block, llvm::function_ref<Value*(Estimator&)> bytesOfOne) {
    Precomputer constants(b, [](Value*) { return nullptr; });
    Estimator estimate(constants);
    Value* bytes = bytesOfOne(estimate);
    bool isTransient = false;
    for (; block->parent && !isTransient; block = block->outer()) {
      isTransient = block->parent->is<Stage>() && !block->parent->as<Stage>()->saves;
      if (repeats(block->parent) && !isTransient) bytes = b.mul(bytes, estimate.iterations(block->parent));
    }
    if (estimate.hasGuessed || !bytes->real()) return "";
    return ": about " + describeBytes(*bytes->real()) + (isTransient ? " an element" : " in all");
  }

  void reportPushes(const Op* loop) {
    llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> names;
    const auto mostWithin = [&](const auto& self, const Block* block) -> std::int64_t {
      std::int64_t sum = 0;
      for (const Op* op : block->ops) {
        if (op->is<If>()) sum += std::max(self(self, op->blocks[0]), self(self, op->blocks[1]));
        if (!op->is<Push>()) continue;
        sum += bytesOf(op->as<Push>());
        for (const Value* value : op->operands)
          if (value->type.isReal()) names.insert(describeValue(value, pointees));
      }
      return sum;
    };
    const std::int64_t bytes = mostWithin(mostWithin, loop->body());
    if (bytes == 0) return;
    constexpr std::size_t mostNames = 6;
    say(loop,
        "saves " + describeBytes(static_cast<double>(bytes)) + (loop->is<Stage>() ? " an element" : " an iteration") +
            (names.empty() ? "" : ", for " + llvm::join(names.getArrayRef().take_front(mostNames), ", ")) +
            (names.size() > mostNames ? " and more" : "") +
            inAll(loop->body(), [&](Estimator& estimate) { return estimate.number(static_cast<double>(bytes)); }));
  }

  Block discarded;
  Builder b;
  const Pointees pointees;
  llvm::StringRef title;
  Diagnostics& diagnostics;
};

} // namespace

Value* buildSavedBytes(Estimator& estimate, Builder& b, const Op* loop) {
  return estimate.total(loop, [&](const Op* op) {
    const Stage* stage = enclosingStage(op->parent);
    return stage && !stage->saves && isInside(stage->parent, loop) ? nullptr : bytesOfOneRun(estimate, b, op);
  });
}

void reportSavedBytes(Module& module, llvm::ArrayRef<Function*> sweeps, llvm::StringRef title,
                      Diagnostics& diagnostics) {
  SavingReporter reporter(module, sweeps, title, diagnostics);
  for (const Function* function : sweeps) walk(function->body, [&](const Op* op) { reporter.visit(op); });
}

} // namespace sgc
