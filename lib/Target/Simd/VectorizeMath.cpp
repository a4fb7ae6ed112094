// A C++ compiler does not vectorise a loop that calls <cmath>. So a loop whose iterations are independent goes by
// segments: it lists the arguments of a call for a whole segment, has the runtime replace them with the results, and
// reads those.
#include "IR/Clone.h"
#include "Target/Simd/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// A multiple of every vector width, since the runtime pads the last vector.
constexpr std::int64_t termsPerSegment = 128;
// Each call has its own copy of what leads up to it.
constexpr std::size_t mostCalls = 8;

// Not those such as log10 and cbrt, whose scalar forms programs trust to be exact at round numbers.
bool hasArrayForm(const Op* op) {
  using enum MathFunction;
  return op->is<Math>() &&
         op->as<Math>()->isAnyOf({exp,  expm1, log,  log1p, sqrt,  sin,   cos,   tan, asin, acos,
                                  atan, sinh,  cosh, tanh,  asinh, acosh, atanh, erf, erfc, tanh_slope});
}

class SegmentWriter {
public:
  SegmentWriter(Builder& b, const For* loop) : b(b), loop(loop) {}

  void write() {
    Value *count = loop->count(), *whole = b.size(termsPerSegment);
    b.within(b.createFor(b.div(b.add(count, b.size(termsPerSegment - 1)), whole), "segment")->body(), [&] {
      first = b.mul(b.block->arguments[0], whole);
      Value* rest = b.sub(count, first);
      length = b.select(b.lt(rest, whole), rest, whole);
      for (const Op* call : llvm::make_filter_range(loop->body()->ops, hasArrayForm)) computeAhead(call);
      writeIterations(nullptr);
    });
  }

private:
  void computeAhead(const Op* call) {
    const Type type = call->result()->type;
    Value* terms = b.local(termsPerSegment * type.size())->result();
    terms->name = "terms";
    termsOf[call] = terms;
    writeIterations(call);
    b.create<MapArray>({terms, length}, {}, call->as<Math>()->function, type.size());
  }

  // Up to `pending`, whose argument it keeps, or else all of each iteration. An iteration writes only after its last
  // call.
  void writeIterations(const Op* pending) {
    For* part = b.createFor(length);
    part->independent = true;
    b.within(part->body(), [&] {
      Value* position = part->index();
      Cloner copies(b.module);
      copies.map(loop->index(), b.add(first, position));
      for (const Op* op : loop->body()->ops) {
        b.location = op->location;
        if (!hasArrayForm(op)) {
          copies.clone(op, b.block);
          continue;
        }
        Value* term = b.index(termsOf[op], position, op->result()->type.size());
        if (op == pending) return void(b.store(term, copies[op->operands[0]]));
        copies.map(op->result(), b.load(term, op->result()->type));
      }
    });
  }

  Builder& b;
  const For* loop;
  Value *first = nullptr, *length = nullptr; // of the segment
  llvm::DenseMap<const Op*, Value*> termsOf;
};

bool callsBeforeItWrites(const For* loop) {
  const auto& ops = loop->body()->ops;
  const auto firstWrite = llvm::find_if(ops, [](const Op* op) { return op->effect() > Effect::Read; });
  return std::any_of(ops.begin(), firstWrite, hasArrayForm) && std::none_of(firstWrite, ops.end(), hasArrayForm);
}

} // namespace

bool canVectorizeMath(const For* loop) {
  const auto& ops = loop->body()->ops;
  const auto isCall = [](const Op* op) { return op->is<Math>() && op->as<Math>()->function != MathFunction::fabs; };
  // That would turn a difference in the last bit into a whole unit.
  const auto truncates = [](const Op* op) {
    return op->is<Cast>() && op->operands[0]->type.isReal() && !op->result()->type.isReal();
  };
  const std::size_t calls = llvm::count_if(ops, isCall);
  return calls == 0 || (calls <= mostCalls && llvm::all_of(llvm::make_filter_range(ops, isCall), hasArrayForm) &&
                        llvm::none_of(ops, truncates));
}

bool vectorizeMath(Module& module, Function& function) {
  Builder b(module, function.body);
  bool changed = false;
  b.rewriteAll(function.body, [&](Op* op) {
    const For* loop = op->as<For>();
    if (!loop || !loop->independent || !callsBeforeItWrites(loop)) return b.block->append(op);
    SegmentWriter(b, loop).write();
    changed = true;
  });
  return changed;
}

} // namespace sgc
