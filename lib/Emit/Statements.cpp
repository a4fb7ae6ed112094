#include "Emit/Statements.h"

#include "AD/RuntimeCalls.h"
#include "Analysis/Aliasing.h"
#include "Emit/Expressions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

namespace sgc {
namespace {

// Larger locals are scratch memory, to spare the threads' stacks.
constexpr std::int64_t largestOnStack = 16384, widestTile = 64;

std::string typeList(llvm::ArrayRef<Value*> values) {
  return llvm::join(llvm::map_range(values, [](const Value* value) { return Expressions::spell(value->type); }), ", ");
}

std::string resultType(const Function& function) {
  const Values& results = function.body->yields;
  return results.empty() ? "void" : results.size() == 1 ? typeList(results) : "std::tuple<" + typeList(results) + ">";
}

class StatementWriter {
public:
  StatementWriter(const Function& function, Names& names, llvm::raw_ostream& out)
      : function(function), names(names), e(function, names), out(out) {}

  void write() {
    std::string head = resultType(function) + " " + names.of(&function) + "([[maybe_unused]] Tape& tape";
    for (const Value* parameter : function.body->arguments) head += ", " + declaration(parameter, false);
    braces(head + ")", [&] {
      writeOps(function.body->ops);
      const Values& results = function.body->yields;
      if (!results.empty())
        line(results.size() == 1 ? "return " + e.list(results) + ";" : "return {" + e.list(results) + "};");
    });
  }

private:
  void line(const llvm::Twine& text) { out.indent(2 * depth) << text << '\n'; }

  void indented(llvm::function_ref<void()> body) {
    ++depth;
    body();
    --depth;
  }

  void braces(const llvm::Twine& head, llvm::function_ref<void()> body, llvm::StringRef tail = "") {
    line(head + " {");
    indented(body);
    line("}" + tail);
  }

  std::string declaration(const Value* value, bool isConstant) {
    const std::string type = e.typeOf(value);
    isConstant = isConstant && !value->type.lanes; // g++ keeps a const struct in memory
    return (e.isUsed(value) ? "" : "[[maybe_unused]] ") +
           (!isConstant          ? type
            : type.back() == '*' ? type + " const"
                                 : "const " + type) +
           " " + names.of(value);
  }

  void define(const Value* value, const llvm::Twine& expression) {
    line(declaration(value, true) + " = " + expression + ";");
  }

  void definePointer(const Value* value, const llvm::Twine& expression) {
    define(value, "as<" + llvm::StringRef(e.typeOf(value)).drop_back() + ">(" + expression + ")");
  }

  void markSource(const Op* op) {
    const Location* location = userLocation(op->location);
    if (!location || (marked && marked->line == location->line && marked->file == location->file)) return;
    marked = location;
    line("// " + commentText(llvm::sys::path::filename(location->file)) + ":" + llvm::Twine(location->line));
  }

  void writeOps(llvm::ArrayRef<Op*> ops) {
    for (const Op* op : ops) {
      if (e.isInlined(op) || op->is(Kind::RequireData) || op->is(Kind::RequireLasting) || op->is(Kind::Checkpoint))
        continue;
      markSource(op);
      if (op->is(Kind::If)) writeIf(op);
      else if (op->isLoop()) writeLoop(const_cast<Op*>(op));
      else if (op->is(Kind::Stage)) writeStage(op);
      else if (op->effect() == Effect::Allocate && !op->is(Kind::Adopt)) writeAllocation(op);
      else writeSimple(op);
    }
  }

  void writeSimple(const Op* op) {
    const auto operands = [&] { return e.list(op->operands); };
    switch (op->kind) {
    case Kind::Store:
    case Kind::Accumulate:
      return line((op->mask() && !op->address()->type.lanes ? "if (" + e.of(op->mask()) + ") " : "") + e.write(op) +
                  ";");
    case Kind::Delete:
      if (op->has(Flag::Lent)) return line("tape.lent.release(" + operands() + ");");
      if (op->has(Flag::Pooled)) return line("pool.release(" + operands() + ");");
      return line("deallocate(tape, " + operands() + alignmentArgument(op) + ");");
    case Kind::Contract: return writeContract(op);
    case Kind::Guard:
      return line("Guard " + names.of(op->result()) + "(tape, " + names.of(op->callee) + ", " + llvm::Twine(op->imm) +
                  ", " + operands() + ");");
    case Kind::Dismiss: return line(operands() + ".dismiss();");
    case Kind::Call:
      return defineAll(op, names.of(op->callee) + "(tape" + (op->operands.empty() ? "" : ", ") + operands() + ")");
    case Kind::Primitive:
      return defineAll(op, (op->has(Flag::Recorded) ? "record_rule<" : "apply_rule<") + op->text.str() + ">(tape, {" +
                               operands() + "})");
    case Kind::Push: return line("tape.push(" + operands() + ");");
    case Kind::Pop:
      for (const Value* result : op->results) line(e.typeOf(result) + " " + names.of(result) + ";");
      return line("tape.pop(" + e.list(op->results) + ");");
    case Kind::Expose:
      return line("tape.exposures.add(" + llvm::Twine(op->numbers[0]) + ", " + operands() + ", " +
                  llvm::Twine(op->numbers[1]) + ");");
    case Kind::Retire: return line("tape.exposures.remove(" + operands() + ");");
    case Kind::ApplyFused: return line("apply_fused(" + operands() + ");");
    case Kind::Transpose: return line("transpose_rule(" + operands() + ");");
    case Kind::GatherRun:
    case Kind::ScatterRun: return writeRun(op);
    case Kind::Bail: return line("return false;");
    default: return op->results.empty() ? line(e.computation(op) + ";") : define(op->result(), e.computation(op));
    }
  }

  void writeRun(const Op* op) {
    const llvm::ArrayRef<Value*> values =
        op->is(Kind::GatherRun) ? llvm::ArrayRef(op->results) : llvm::ArrayRef(op->operands).drop_front(2);
    const std::string run = names.fresh("run"), pointers = "offset_by<" + Expressions::spell(values[0]->type.scalar) +
                                                           ">(" + e.of(op->operands[0]) + ", 0)";
    const std::string array =
        Expressions::spell(values[0]->type) + " " + run + "[" + std::to_string(values.size()) + "]";
    line(array + (op->is(Kind::GatherRun) ? ";" : " = {" + e.list(values) + "};"));
    line((op->is(Kind::GatherRun) ? "gather_adjacent(" : "scatter_add_adjacent(") + pointers + ", " + run +
         (op->operands[1]->integer() == 1 ? "" : ", " + e.of(op->operands[1])) + ");");
    for (const auto [k, result] : llvm::enumerate(op->results)) define(result, run + "[" + llvm::Twine(k) + "]");
  }

  void defineAll(const Op* op, const std::string& call) {
    if (op->results.empty()) return line(call + ";");
    if (op->results.size() == 1)
      return op->result()->type.isPointer() ? definePointer(op->result(), call) : define(op->result(), call);
    const std::string all = names.fresh("results");
    line("const auto " + all + " = " + call + ";");
    for (const auto [k, result] : llvm::enumerate(op->results)) {
      const std::string part = "std::get<" + std::to_string(k) + ">(" + all + ")";
      result->type.isPointer() ? definePointer(result, part) : define(result, part);
    }
  }

  void writeAllocation(const Op* op) {
    const std::string size = Expressions::bytes(op, op->imm),
                      count = op->operands.empty() ? "1" : e.of(op->operands[0]);
    const std::string extent = count + ", " + size, alignment = alignmentArgument(op);
    const std::string filled = extent + (op->has(Flag::Zeroed) ? ", Fill::zeros" : "");
    const std::string arguments =
        filled + (op->has(Flag::Zeroed) || alignment.empty() ? "" : ", Fill::nothing") + alignment;
    if (op->is(Kind::New) && op->has(Flag::Pooled)) return definePointer(op->result(), "pool.allocate(" + filled + ")");
    if (op->is(Kind::New)) {
      const char* allocator = op->has(Flag::Lent)      ? "tape.lent.allocate_zeros("
                              : op->has(Flag::Tracked) ? "tape.tracked.allocate("
                                                       : "new_array(";
      return definePointer(op->result(), allocator + extent + alignment + ")");
    }
    if (op->is(Kind::Reserve)) return definePointer(op->result(), "tape.reserve(" + arguments + ")");
    const std::string storage = names.fresh(names.of(op->result()) + "_storage");
    const bool isInterleaved = op->has(Flag::Interleaved);
    if (op->is(Kind::Scratch) || op->imm * (isInterleaved ? widestTile : 1) > largestOnStack) {
      line("const Scratch " + storage + "(tape, " + arguments + ");");
      return definePointer(op->result(), storage + ".data()");
    }
    line("alignas(" +
         llvm::Twine(std::max<std::int64_t>(op->alignment(), isInterleaved || op->imm % 32 == 0 ? 64 : 16)) +
         ") std::byte " + storage + "[" + size + "]" +
         (op->has(Flag::Zeroed) || (op->imm <= 64 && !isInterleaved) ? "{};" : ";"));
    definePointer(op->result(), storage);
  }

  void writeContract(const Op* op) {
    const Scalar real = realOfSize(op->imm);
    std::string text = std::string(op->has(Flag::Guarded) ? "contract<true>(" : "contract(") +
                       e.list(llvm::ArrayRef(op->operands).take_front(2));
    for (const auto [k, position] : llvm::enumerate(std::array{ContractTarget, ContractLeft, ContractRight})) {
      const Value* pointer = op->operands[position];
      text += ", Strided{" + (pointer->type.lanes
                                  ? "offset_by<" + Expressions::spell(real) + ">(" + e.of(pointer) + ", 0)"
                                  : e.pointerTo(Type(real, !op->numbers.empty() && op->numbers[k] != 0), pointer));
      for (const Value* stride : llvm::ArrayRef(op->operands).slice(position + 1, 2))
        text += ", " + (stride->integer() == 0 ? "Zero{}" : e.of(stride));
      text += "}";
    }
    line(text + ");");
  }

  void writeArm(const Op* op, const Block* arm) {
    writeOps(arm->ops);
    if (!endsInThrow(arm))
      for (const auto [result, yield] : llvm::zip(op->results, arm->yields))
        line(names.of(result) + " = " + e.convertedTo(result, yield) + ";");
  }

  void writeIf(const Op* op) {
    for (const Value* result : op->results) line(declaration(result, false) + "{};");
    const auto isEmpty = [&](const Block* arm) { return arm->ops.empty() && op->results.empty(); };
    if (isEmpty(op->blocks[0]))
      return braces("if (!(" + e.of(op->operands[0]) + "))", [&] { writeArm(op, op->blocks[1]); });
    braces("if (" + e.of(op->operands[0]) + ")", [&] {
      writeArm(op, op->blocks[0]);
      if (isEmpty(op->blocks[1])) return;
      out.indent(2 * depth - 2) << "} else {\n";
      writeArm(op, op->blocks[1]);
    });
  }

  // Each carried value is one variable, which holds the loop's result in the end.
  void writeLoop(Op* op) {
    for (const auto [k, result] : llvm::enumerate(op->results)) {
      names.share(result, op->carried(k));
      line(e.typeOf(result) + " " + names.of(result) + " = " + e.convertedTo(result, op->initial(k)) + ";");
    }
    std::string head = "while (true)";
    if (op->is(Kind::For)) {
      const Value* position = op->body()->arguments[0];
      const std::string index = names.of(position), count = e.of(op->operands[0]);
      head = "for (std::size_t " + index +
             (op->has(Flag::Reversed) ? " = " + count + "; " + index + "-- > 0;)"
                                      : " = 0; " + index + " < " + count + "; ++" + index + ")");
    }
    if (op->has(Flag::Independent)) line("SG_INDEPENDENT_PASSES");
    braces(head, [&] {
      if (op->has(Flag::Rewinds)) line("const Rewind " + names.fresh("rewind") + "(tape);");
      writeOps(op->body()->ops);
      const auto stable = [&](const Value* value) {
        if (value->owner != op->body()) return e.convertedTo(op->results.empty() ? value : op->carried(0), value);
        std::string copy = names.fresh("next");
        line("auto " + copy + " = " + e.of(value) + ";");
        return copy;
      };
      const std::string again = op->is(Kind::Loop) ? stable(op->body()->yields[0]) : "";
      llvm::SmallVector<std::string> nexts;
      for (unsigned k = 0; k < op->results.size(); ++k) nexts.push_back(stable(op->next(k)));
      for (const auto [result, next] : llvm::zip(op->results, nexts)) line(names.of(result) + " = " + next + ";");
      if (op->is(Kind::Loop)) line("if (!(" + again + ")) break;");
    });
  }

  // The ops of a body that are the same for each of a thread's elements, and the rest.
  std::array<std::vector<Op*>, 2> splitPrologue(const Op* stage, const Block* body) const {
    std::array<std::vector<Op*>, 2> parts;
    llvm::DenseSet<const Op*> early;
    for (Op* op : body->ops) {
      const auto isEarly = [&](const Value* operand) {
        return !isInside(operand, stage) || early.contains(operand->op);
      };
      const bool mayTrap = (op->is(Kind::Div) || op->is(Kind::Rem)) && op->result()->type.isInteger();
      if (op->info().effect == Effect::None && !mayTrap && llvm::all_of(op->operands, isEarly)) early.insert(op);
      parts[early.contains(op) ? 0 : 1].push_back(op);
    }
    return parts;
  }

  void writeBody(const Op* stage, const Block* body) {
    const bool isTile = body != stage->body(), keepsTape = stage->has(Flag::Saves);
    if (isTile) line("constexpr int N = " + stage->text + " * native_lanes<double>;");
    line("[[maybe_unused]] Tape& tape = worker.tape;");
    if (anyOp(body, addsWide)) line("const WideSums wide(worker);");
    const auto [prologue, rest] = splitPrologue(stage, body);
    writeOps(prologue);
    llvm::SmallVector<std::string> sums;
    for (const auto [result, term] : llvm::zip(llvm::drop_begin(stage->results), body->yields))
      line(Expressions::spell(term->type) + " " +
           sums.emplace_back(names.fresh(result->name.empty() ? "sum" : result->name)) + "{};");

    const std::string index = names.of(body->arguments[0]);
    std::string head = "for (std::size_t " + index + " = worker.begin; " + index + " < worker.end; ++" + index + ")";
    if (keepsTape && stage->has(Flag::Adjoint))
      head = "for (std::size_t " + index + " = worker.end; " + index + "-- > worker.begin;)";
    if (isTile)
      head = std::string("for (Tiles<N") + (keepsTape && stage->has(Flag::Adjoint) ? ", Order::backward" : "") +
             "> tiles(worker.begin, worker.end); !tiles.done(); tiles.next())";
    const bool usesPool = anyOp(body, [](const Op* op) { return op->has(Flag::Pooled); });
    if (usesPool && keepsTape) line("Pool pool(tape);");
    braces(head, [&, &rest = rest] {
      if (isTile) {
        define(body->arguments[0], "tiles.indices()");
        define(body->arguments[1], "tiles.valid()");
      }
      const auto fillsTape = [](const Op* op) {
        return op->is(Kind::Reserve) || op->is(Kind::Primitive) || op->is(Kind::Call) || op->has(Flag::Retained) ||
               op->has(Flag::Pooled);
      };
      if (!keepsTape && anyOp(body, fillsTape)) line("const Rewind " + names.fresh("rewind") + "(tape);");
      if (usesPool && !keepsTape) line("Pool pool(tape);");
      writeOps(rest);
      for (const auto [sum, term] : llvm::zip(sums, body->yields)) line(sum + " = " + sum + " + (" + e.of(term) + ");");
    });
    for (const auto [k, sum] : llvm::enumerate(sums))
      line("worker.sums[" + llvm::Twine(k) + "] += " + (isTile ? "lane_sum(" + sum + ")" : sum) + ";");
    if (isTile) line("return true;");
  }

  void writeStage(const Op* stage) {
    static constexpr llvm::StringRef schedules[] = {"chunks", "tasks", "branches"};
    std::string options = ".sums = " + std::to_string(stage->results.size() - 1);
    if (!stage->has(Flag::Adjoint)) {
      options += ", .schedule = Schedule::" + schedules[stage->imm].str();
      if (stage->has(Flag::Fused) || stage->has(Flag::Saves))
        options += stage->has(Flag::Fused) ? ", .fused = true" : ", .saves = true";
      if (!stage->numbers.empty())
        options +=
            ", .sites = {" +
            llvm::join(llvm::map_range(stage->numbers, [](std::int64_t site) { return std::to_string(site); }), ", ") +
            "}";
    }
    if (stage->blocks.size() > 1) options += ", .tile = " + stage->text.str() + " * native_lanes<double>";
    if (stage->has(Flag::AddsToTotals)) options += ", .adds_to_totals = true";
    if (stage->has(Flag::Sparse)) options += ", .sparse = true";
    for (const Op* op : stage->body()->ops)
      if (op->is(Kind::FusedSeed)) options += ", .lowest_exponent = " + std::to_string(op->imm);
    const std::string record = names.fresh("stage");
    line("Stage& " + record + " = " + (stage->has(Flag::Adjoint) ? "run_adjoint" : "run_stage") + "(tape, " +
         e.list(stage->operands) + ", {" + options + "},");
    indented([&] {
      for (const Block* body : stage->blocks)
        braces(
            body == stage->body() ? "[=](Worker& worker)" : "[=](Worker& worker) SG_TILE_BODY",
            [&] { writeBody(stage, body); }, body == stage->blocks.back() ? ");" : ",");
    });
    definePointer(stage->result(), "&" + record);
    for (const auto [k, total] : llvm::enumerate(llvm::drop_begin(stage->results)))
      define(total, "total_of(" + record + ", " + llvm::Twine(k) + ")");
  }

  const Function& function;
  Names& names;
  Expressions e;
  llvm::raw_ostream& out;
  unsigned depth = 0;
  const Location* marked = nullptr;
};

} // namespace

std::string commentText(llvm::StringRef text) {
  std::string safe = text.str();
  std::ranges::replace_if(safe, [](unsigned char c) { return c < ' ' || c == '\\'; }, '?');
  return safe;
}

Names emitFunctions(llvm::ArrayRef<Function*> called, llvm::raw_ostream& out) {
  llvm::SetVector<Function*> functions(called.begin(), called.end());
  for (std::size_t next = 0; next < functions.size(); ++next)
    walk(functions[next]->body, [&](const Op* op) {
      if (op->is(Kind::Guard)) functions.set_union(reachableFrom(op->callee));
    });
  const auto write = [&](Names names, llvm::raw_ostream& to) {
    for (const Function* function : functions) {
      const Values& parameters = function->body->arguments;
      to << resultType(*function) << ' ' << names.of(function) << "(Tape&" << (parameters.empty() ? "" : ", ")
         << typeList(parameters) << ");\n";
    }
    for (const Function* function : functions) {
      names.forgetVariables();
      StatementWriter(*function, names, to << '\n').write();
    }
    return names;
  };
  std::string draft;
  llvm::raw_string_ostream toDraft(draft);
  write(Names(), toDraft);
  // Several generated files may be compiled as one.
  out << "inline namespace file_" << llvm::utohexstr(llvm::xxh3_64bits(draft), true) << " {\n\n";
  Names names = write(Names(draft), out);
  out << "\n} // namespace\n";
  return names;
}

} // namespace sgc
