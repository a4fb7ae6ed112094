#include "Emit/Statements.h"

#include "Analysis/Aliasing.h"
#include "Emit/Expressions.h"
#include "Emit/RuleTypes.h"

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

std::string alignmentArgument(const ObjectLayout* layout) {
  return layout && layout->alignment != 0 ? ", std::align_val_t{" + std::to_string(layout->alignment) + "}" : "";
}

std::string locatedLiteral(const Op* op, llvm::StringRef message) {
  std::string text;
  llvm::raw_string_ostream out(text);
  if (op->location)
    out.write_escaped(llvm::sys::path::filename(op->location->file)) << ':' << op->location->line << ": ";
  out.write_escaped(message);
  return '"' + text + '"';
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
      const RequireUnchanged* claim = op->as<RequireUnchanged>();
      if (e.isInlined(op) || (op->is<Marker>() && !(claim && claim->checksCopy))) continue;
      markSource(op);
      if (const If* branch = op->as<If>()) writeIf(branch);
      else if (const Loop* loop = op->as<Loop>()) writeLoop(loop);
      else if (const Stage* stage = op->as<Stage>()) writeStage(stage);
      else if (const Allocate* allocation = op->as<Allocate>()) writeAllocation(allocation);
      else if (const Contract* product = op->as<Contract>()) writeContract(product);
      else if (const AdjacentAccess* run = op->as<AdjacentAccess>()) writeRun(run);
      else writeSimple(op);
    }
  }

  void writeSimple(const Op* op) {
    const auto operands = [&] { return e.list(op->operands); };
    if (const ScalarWrite* write = op->as<ScalarWrite>())
      return line((write->mask() && !write->address()->type.lanes ? "if (" + e.of(write->mask()) + ") " : "") +
                  e.write(write) + ";");
    if (const Delete* release = op->as<Delete>()) {
      if (release->region == Region::tangents) return line("tape.lent.release(" + operands() + ");");
      if (release->region == Region::pool) return line("pool.release(" + operands() + ");");
      return line("deallocate(tape, " + operands() + alignmentArgument(release->layout) + ");");
    }
    if (const Guard* guard = op->as<Guard>())
      return line("Guard " + names.of(op->result()) + "(tape, " + names.of(guard->destructor) + ", " +
                  llvm::Twine(guard->size) + ", " + operands() + ");");
    if (op->is<Dismiss>()) return line(operands() + ".dismiss();");
    if (const Call* call = op->as<Call>())
      return defineAll(op, names.of(call->callee) + "(tape" + (op->operands.empty() ? "" : ", ") + operands() + ")");
    if (const Primitive* primitive = op->as<Primitive>())
      return defineAll(op, (primitive->recorded ? "record_rule<" : "apply_rule<") + ruleAndArguments(primitive) +
                               ">(tape, {" + operands() + "})");
    if (op->is<Push>()) return line("tape.push(" + operands() + ");");
    if (op->is<Pop>()) {
      for (const Value* result : op->results) line(e.typeOf(result) + " " + names.of(result) + ";");
      return line("tape.pop(" + e.list(op->results) + ");");
    }
    if (const BeginReduction* reduction = op->as<BeginReduction>())
      return line("tape.exposures.add(" + llvm::Twine(reduction->site) + ", " + operands() + ", " +
                  llvm::Twine(reduction->reals) + ");");
    if (op->is<EndReduction>()) return line("tape.exposures.remove(" + operands() + ");");
    if (const MapArray* map = op->as<MapArray>())
      return line("map_terms<" + Expressions::spell(realOfSize(map->size)) + ">(" + operands() +
                  ", [](const auto& lanes) { return " + nameOf(map->function) + "(lanes); });");
    if (const RequireUnchanged* claim = op->as<RequireUnchanged>())
      return line("if (!" + wholeObject(claim->wholeTypes) + "::can_copy(*as<" + claim->type + ">(" +
                  e.of(claim->object()) + "))) throw_cannot_keep(" + locatedLiteral(op, claim->message) + ");");
    if (const Fail* failure = op->as<Fail>())
      return line("throw_invalid_call(" + locatedLiteral(op, failure->message) + ");");
    if (op->is<Bail>()) return line("return false;");
    op->results.empty() ? line(e.computation(op) + ";") : define(op->result(), e.computation(op));
  }

  void writeRun(const AdjacentAccess* op) {
    const llvm::ArrayRef<Value*> values =
        op->is<GatherAdjacent>() ? llvm::ArrayRef(op->results) : op->as<ScatterAddAdjacent>()->values();
    const std::string run = names.fresh("run"), pointers = "offset_by<" + Expressions::spell(values[0]->type.scalar) +
                                                           ">(" + e.of(op->address()) + ", 0)";
    const std::string array =
        Expressions::spell(values[0]->type) + " " + run + "[" + std::to_string(values.size()) + "]";
    line(array + (op->is<GatherAdjacent>() ? ";" : " = {" + e.list(values) + "};"));
    line(op->info().name + "(" + pointers + ", " + run + (op->mask()->integer() == 1 ? "" : ", " + e.of(op->mask())) +
         ");");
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

  void writeAllocation(const Allocate* op) {
    const std::string size = Expressions::bytes(op->size, op->interleaved),
                      count = op->count() ? e.of(op->count()) : "1";
    const std::string extent = count + ", " + size, alignment = alignmentArgument(op->layout);
    const std::string filled = extent + (op->zeroed ? ", Fill::zeros" : "");
    const std::string arguments = filled + (op->zeroed || alignment.empty() ? "" : ", Fill::nothing") + alignment;
    if (op->region == Region::pool) return definePointer(op->result(), "pool.allocate(" + filled + ")");
    if (op->isOnHeap()) {
      const char* allocator = op->region == Region::tangents  ? "tape.lent.allocate_zeros("
                              : op->region == Region::tracked ? "tape.tracked.allocate("
                                                              : "new_array(";
      return definePointer(op->result(), allocator + extent + alignment + ")");
    }
    if (op->region == Region::tape) return definePointer(op->result(), "tape.reserve(" + arguments + ")");
    const std::string storage = names.fresh(names.of(op->result()) + "_storage");
    const bool isInterleaved = op->interleaved;
    if (op->count() || op->size * (isInterleaved ? widestTile : 1) > largestOnStack) {
      line("const Scratch " + storage + "(tape, " + arguments + ");");
      return definePointer(op->result(), storage + ".data()");
    }
    line("alignas(" +
         llvm::Twine(std::max<std::int64_t>(op->alignment(), isInterleaved || op->size % 32 == 0 ? 64 : 16)) +
         ") std::byte " + storage + "[" + size + "]" +
         (op->zeroed || (op->size <= 64 && !isInterleaved) ? "{};" : ";"));
    definePointer(op->result(), storage);
  }

  void writeContract(const Contract* op) {
    std::string text = (op->orZero ? "contract<true>(" : "contract(") + e.list({op->rows(), op->columns()});
    for (const Contract::Role role : Contract::roles) {
      const MatrixRef x = op->matrix(role);
      text += ", Strided{" + (x.pointer->type.lanes
                                  ? "offset_by<" + Expressions::spell(x.type) + ">(" + e.of(x.pointer) + ", 0)"
                                  : e.pointerTo(Type(x.type.scalar, op->isInterleaved(role)), x.pointer));
      for (const Value* step : {x.rowStep, x.columnStep}) text += ", " + (step->integer() == 0 ? "Zero{}" : e.of(step));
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

  void writeIf(const If* op) {
    for (const Value* result : op->results) line(declaration(result, false) + "{};");
    const auto isEmpty = [&](const Block* arm) { return arm->ops.empty() && op->results.empty(); };
    if (isEmpty(op->blocks[0]))
      return braces("if (!(" + e.of(op->condition()) + "))", [&] { writeArm(op, op->blocks[1]); });
    braces("if (" + e.of(op->condition()) + ")", [&] {
      writeArm(op, op->blocks[0]);
      if (isEmpty(op->blocks[1])) return;
      out.indent(2 * depth - 2) << "} else {\n";
      writeArm(op, op->blocks[1]);
    });
  }

  // Each carried value is one variable, which holds the loop's result in the end.
  void writeLoop(const Loop* op) {
    for (const auto [k, result] : llvm::enumerate(op->results)) {
      names.share(result, op->carried(k));
      line(e.typeOf(result) + " " + names.of(result) + " = " + e.convertedTo(result, op->initial(k)) + ";");
    }
    std::string head = "while (true)";
    const For* counted = op->as<For>();
    if (counted) {
      const std::string index = names.of(counted->index()), count = e.of(counted->count());
      head = "for (std::size_t " + index +
             (counted->reversed ? " = " + count + "; " + index + "-- > 0;)"
                                : " = 0; " + index + " < " + count + "; ++" + index + ")");
    }
    if (counted && counted->independent) line("SG_INDEPENDENT_PASSES");
    braces(head, [&] {
      if (op->rewindsTape) line("const Rewind " + names.fresh("rewind") + "(tape);");
      writeOps(op->body()->ops);
      const auto stable = [&](const Value* value) {
        if (value->owner != op->body()) return e.convertedTo(op->results.empty() ? value : op->carried(0), value);
        std::string copy = names.fresh("next");
        line("auto " + copy + " = " + e.of(value) + ";");
        return copy;
      };
      const std::string again = op->is<While>() ? stable(op->decision()) : "";
      llvm::SmallVector<std::string> nexts;
      for (unsigned k = 0; k < op->results.size(); ++k) nexts.push_back(stable(op->next(k)));
      for (const auto [result, next] : llvm::zip(op->results, nexts)) line(names.of(result) + " = " + next + ";");
      if (op->is<While>()) line("if (!(" + again + ")) break;");
    });
  }

  static bool isPooled(const Op* op) {
    if (const Delete* release = op->as<Delete>()) return release->region == Region::pool;
    return op->is<Allocate>() && allocatedIn(Region::pool, op->result());
  }

  static bool fillsTape(const Op* op) {
    if (const Elements* elements = op->as<Elements>()) return elements->retained;
    return op->is<Primitive, Call>() || traitsOf(op).usesTape || isPooled(op) ||
           (op->is<Allocate>() && allocatedIn(Region::tape, op->result()));
  }

  // The ops of a body that are the same for each of a thread's elements, and the rest.
  std::array<std::vector<Op*>, 2> splitPrologue(const Stage* stage, const Block* body) const {
    std::array<std::vector<Op*>, 2> parts;
    llvm::DenseSet<const Op*> early;
    for (Op* op : body->ops) {
      const auto isEarly = [&](const Value* operand) {
        return !isInside(operand, stage) || early.contains(operand->op);
      };
      const bool mayTrap = op->is<Div, Rem>() && op->result()->type.isInteger();
      if (op->isPure() && !mayTrap && llvm::all_of(op->operands, isEarly)) early.insert(op);
      parts[early.contains(op) ? 0 : 1].push_back(op);
    }
    return parts;
  }

  void writeBody(const Stage* stage, const Block* body) {
    const bool isTile = body != stage->body(), keepsTape = stage->saves;
    if (isTile) line("constexpr int N = " + llvm::Twine(stage->tileVectors) + " * native_lanes<double>;");
    line("[[maybe_unused]] Tape& tape = worker.tape;");
    if (anyOp(body, addsWide)) line("const WideSums wide(worker);");
    const auto [prologue, rest] = splitPrologue(stage, body);
    writeOps(prologue);
    llvm::SmallVector<std::string> sums;
    for (const auto [result, term] : llvm::zip(stage->sums(), body->yields))
      line(Expressions::spell(term->type) + " " +
           sums.emplace_back(names.fresh(result->name.empty() ? "sum" : result->name)) + "{};");

    const std::string index = names.of(body->arguments[0]);
    std::string head = "for (std::size_t " + index + " = worker.begin; " + index + " < worker.end; ++" + index + ")";
    if (keepsTape && stage->adjoint)
      head = "for (std::size_t " + index + " = worker.end; " + index + "-- > worker.begin;)";
    if (isTile)
      head = std::string("for (Tiles<N") + (keepsTape && stage->adjoint ? ", Order::backward" : "") +
             "> tiles(worker.begin, worker.end); !tiles.done(); tiles.next())";
    const bool usesPool = anyOp(body, isPooled);
    if (usesPool && keepsTape) line("Pool pool(tape);");
    braces(head, [&, &rest = rest] {
      if (isTile) {
        define(body->arguments[0], "tiles.indices()");
        define(body->arguments[1], "tiles.valid()");
      }

      if (!keepsTape && anyOp(body, fillsTape)) line("const Rewind " + names.fresh("rewind") + "(tape);");
      if (usesPool && !keepsTape) line("Pool pool(tape);");
      writeOps(rest);
      for (const auto [sum, term] : llvm::zip(sums, body->yields)) line(sum + " = " + sum + " + (" + e.of(term) + ");");
    });
    for (const auto [k, sum] : llvm::enumerate(sums))
      line("worker.sums[" + llvm::Twine(k) + "] += " + (isTile ? "lane_sum(" + sum + ")" : sum) + ";");
    if (isTile) line("return true;");
  }

  void writeStage(const Stage* stage) {

    std::string options = ".sums = " + std::to_string(stage->sums().size());
    if (!stage->adjoint) {
      options += ", .schedule = Schedule::" + nameOf(stage->schedule).str();
      if (stage->fused || stage->saves) options += stage->fused ? ", .fused = true" : ", .saves = true";
      if (!stage->sites.empty())
        options +=
            ", .sites = {" +
            llvm::join(llvm::map_range(stage->sites, [](std::int64_t site) { return std::to_string(site); }), ", ") +
            "}";
    }
    if (stage->blocks.size() > 1)
      options += ", .tile = " + std::to_string(stage->tileVectors) + " * native_lanes<double>";
    if (stage->addsToTotals) options += ", .adds_to_totals = true";
    if (stage->sparse) options += ", .sparse = true";
    for (const Op* op : stage->body()->ops)
      if (op->is<FusedSeed>()) options += ", .lowest_exponent = " + std::to_string(op->as<FusedSeed>()->lowestExponent);
    const std::string record = names.fresh("stage");
    line("Stage& " + record + " = " + (stage->adjoint ? "run_adjoint" : "run_stage") + "(tape, " +
         e.list(stage->operands) + ", {" + options + "},");
    indented([&] {
      for (const Block* body : stage->blocks)
        braces(
            body == stage->body() ? "[=](Worker& worker)" : "[=](Worker& worker) SG_TILE_BODY",
            [&] { writeBody(stage, body); }, body == stage->blocks.back() ? ");" : ",");
    });
    definePointer(stage->result(), "&" + record);
    for (const auto [k, total] : llvm::enumerate(stage->sums()))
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
      if (op->is<Guard>()) functions.set_union(reachableFrom(op->referencedFunction()));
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
