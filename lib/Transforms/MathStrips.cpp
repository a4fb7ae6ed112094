// A C++ compiler does not vectorise a loop that calls <cmath>. So a loop whose passes are independent goes by strips:
// it lists the arguments of a call for a whole strip, has the runtime replace them with the results, and reads those.
#include "IR/Clone.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// A multiple of every vector width, since the runtime pads the last vector.
constexpr std::int64_t termsPerStrip = 128;
// Each call has its own copy of what leads up to it.
constexpr std::size_t mostCalls = 8;

// Not those such as log10 and cbrt, whose scalar forms programs trust to be exact at round numbers.
bool runsOnStrips(const Op* op) {
  static constexpr llvm::StringRef names[] = {"exp",   "expm1", "log",   "log1p", "sqrt", "sin",       "cos",
                                              "tan",   "asin",  "acos",  "atan",  "sinh", "cosh",      "tanh",
                                              "asinh", "acosh", "atanh", "erf",   "erfc", "tanh_slope"};
  return op->is(Kind::Math) && llvm::is_contained(names, op->text);
}

class StripWriter {
public:
  StripWriter(Builder& b, const Op* loop) : b(b), loop(loop) {}

  void write() {
    Value *count = loop->operands[0], *whole = b.size(termsPerStrip);
    b.within(b.createFor(b.div(b.add(count, b.size(termsPerStrip - 1)), whole), "strip")->body(), [&] {
      first = b.mul(b.block->arguments[0], whole);
      Value* rest = b.sub(count, first);
      length = b.select(b.binary(Kind::Lt, rest, whole), rest, whole);
      for (const Op* call : llvm::make_filter_range(loop->body()->ops, runsOnStrips)) computeAhead(call);
      writePasses(nullptr);
    });
  }

private:
  void computeAhead(const Op* call) {
    const Type type = call->result()->type;
    Value* terms = b.create(Kind::Local, {}, Type(Scalar::Ptr), termsPerStrip * type.size())->result();
    terms->name = "terms";
    termsOf[call] = terms;
    writePasses(call);
    Op* map = b.create(Kind::Opaque, {terms, length})->set(Flag::Contained);
    const std::string function = "[](const auto& lanes) { return " + call->text.str() + "(lanes); }";
    map->text = b.module.keep((type == Scalar::F64 ? "map_terms<double>($0, $1, " : "map_terms<float>($0, $1, ") +
                              function + ")");
    map->numbers = {terms->op->imm, 0};
  }

  // Up to `pending`, whose argument it keeps, or else all of each pass. A pass writes only after its last call.
  void writePasses(const Op* pending) {
    b.within(b.createFor(length)->set(Flag::Independent)->body(), [&] {
      Value* position = b.block->arguments[0];
      Cloner copies(b.module);
      copies.map(loop->body()->arguments[0], b.add(first, position));
      for (const Op* op : loop->body()->ops) {
        b.location = op->location;
        if (!runsOnStrips(op)) {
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
  const Op* loop;
  Value *first = nullptr, *length = nullptr; // of the strip
  llvm::DenseMap<const Op*, Value*> termsOf;
};

bool callsBeforeItWrites(const Op* loop) {
  const auto& ops = loop->body()->ops;
  const auto firstWrite = llvm::find_if(ops, [](const Op* op) { return op->effect() > Effect::Read; });
  return std::any_of(ops.begin(), firstWrite, runsOnStrips) && std::none_of(firstWrite, ops.end(), runsOnStrips);
}

bool stripWithin(Builder& b, Block* block) {
  bool changed = false;
  b.rewrite(block, [&](Op* op) {
    for (Block* nested : op->blocks) changed |= stripWithin(b, nested);
    if (!op->is(Kind::For) || !op->has(Flag::Independent) || !callsBeforeItWrites(op)) return block->append(op);
    StripWriter(b, op).write();
    changed = true;
  });
  return changed;
}

} // namespace

bool mathsSuitStrips(const Op* loop) {
  const auto& ops = loop->body()->ops;
  const auto isCall = [](const Op* op) { return op->is(Kind::Math) && op->text != "fabs"; };
  // That would turn a difference in the last bit into a whole unit.
  const auto truncates = [](const Op* op) {
    return op->is(Kind::Cast) && op->operands[0]->type.isReal() && !op->result()->type.isReal();
  };
  const std::size_t calls = llvm::count_if(ops, isCall);
  return calls == 0 || (calls <= mostCalls && llvm::all_of(llvm::make_filter_range(ops, isCall), runsOnStrips) &&
                        llvm::none_of(ops, truncates));
}

bool computeMathsByStrips(Module& module, Function& function) {
  Builder b(module, function.body);
  return stripWithin(b, function.body);
}

} // namespace sgc
