#include "Target/Cpp/Statements.h"

#include "Analysis/Aliasing.h"
#include "Analysis/ValueNames.h"
#include "Support/CppText.h"
#include "Target/Cpp/Expressions.h"
#include "Target/Cpp/RuleTypes.h"
#include "Target/Cpp/StageText.h"
#include "Target/Cuda/Launch.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

namespace sgc {
namespace {

// Stands for a #line that returns to the generated file, until its lines are numbered.
constexpr llvm::StringRef ownLine = "#line ?";

std::string lineDirective(unsigned line, llvm::StringRef path) {
  return "#line " + std::to_string(line) + " " + stringLiteral(path);
}

std::string resultType(const Function& function) {
  const Values& results = function.body->yields;
  const std::string types =
      llvm::join(llvm::map_range(results, [](const Value* each) { return spell(each->type); }), ", ");
  return results.empty() ? "void" : results.size() == 1 ? types : "std::tuple<" + types + ">";
}

std::string alignmentArgument(const ObjectLayout* layout, bool isOnHeap) {
  if (layout && layout->isFromMalloc && isOnHeap)
    return ", from_malloc(" + (layout->alignedByHand != 0 ? std::to_string(layout->alignedByHand) : "") + ")";
  return layout && layout->alignment != 0 ? ", std::align_val_t{" + std::to_string(layout->alignment) + "}" : "";
}

std::string locatedLiteral(const Op* op, llvm::StringRef message) {
  const Location* where = userLocation(op->location) ? userLocation(op->location) : op->location;
  if (!where) return stringLiteral(message);
  return stringLiteral(
      (llvm::sys::path::filename(where->file) + ":" + llvm::Twine(where->line) + ": " + message).str());
}

// What the functions of one file share.
struct Draft {
  const Pointees pointees;
  bool hasLineDirectives;
  llvm::StringRef qualifiers;
  Names names = {};
  Variables variables{pointees, names};
  std::string declarations = {}, definitions = {};
};

constexpr std::size_t mostSums = 64;

class StatementWriter {
public:
  StatementWriter(const Function& function, Draft& draft)
      : function(function), draft(draft), names(draft.names), e(function, draft.pointees, draft.variables),
        out(draft.definitions) {}

  void write() {
    const std::string head = draft.qualifiers.str() + resultType(function) + " " + names.of(&function);
    llvm::SmallVector<std::string> types, parameters;
    if (function.takesTape) types = {"Tape&"}, parameters = {"[[maybe_unused]] Tape& tape"};
    for (const Value* parameter : function.body->arguments) {
      const std::string type =
          e.lvalues.isObject(parameter) ? e.lvalues.pointeeOf(parameter) + "&" : e.typeOf(parameter);
      types.push_back(type);
      parameters.push_back(declaration(parameter, type));
    }
    draft.declarations += head + "(" + llvm::join(types, ", ") + ");\n";
    out += '\n';
    if (draft.hasLineDirectives) source = userLocation(function.location);
    braces(head + "(" + llvm::join(parameters, ", ") + ")", [&] {
      writeOps(function.body->ops);
      const Values& results = function.body->yields;
      if (results.empty()) return;
      markSource(results[0]->op);
      line(results.size() == 1 ? "return " + e.list(results) + ";" : "return {" + e.list(results) + "};");
    });
    if (draft.hasLineDirectives) out += ownLine.str() + '\n';
  }

private:
  void line(const llvm::Twine& text) {
    if (draft.hasLineDirectives) out += (source ? lineDirective(source->line, source->file) : ownLine.str()) + '\n';
    out.append(2UL * depth, ' ').append(text.str()) += '\n';
  }

  void markSource(const Op* op) {
    const Location* location = op ? userLocation(op->location) : source;
    if (!draft.hasLineDirectives && location && !(source && isSameLine(source, location)))
      line("// " + commentText(llvm::sys::path::filename(location->file)) + ":" + llvm::Twine(location->line));
    if (location || draft.hasLineDirectives) source = location;
  }

  // A variable is declared where it is first assigned. That may be in an inner scope, if its first value is unused.
  void scoped(llvm::function_ref<void()> body) {
    const std::size_t outer = declared.size();
    body();
    for (; declared.size() > outer; declared.pop_back()) declared.back()->isDeclared = false;
  }

  void indented(llvm::function_ref<void()> body) {
    const Location* outer = source;
    ++depth;
    scoped(body);
    --depth;
    if (draft.hasLineDirectives) source = outer;
  }

  void braces(const llvm::Twine& head, llvm::function_ref<void()> body, llvm::StringRef tail = "") {
    line(Names::beginScope + head + " {");
    indented(body);
    line("}" + tail + Names::endScope);
  }

  const std::string& variableOf(const Value* value) const { return e.variables.of(value).name; }

  std::string declaration(const Value* value, const std::string& type) {
    declared.emplace_back(&e.variables.of(value))->isDeclared = true;
    if (e.lvalues.isObject(value)) objects.push_back(variableOf(value));
    return Names::maybeUnused(variableOf(value)) + type + " " + variableOf(value);
  }

  // The left side of an assignment, which may declare it.
  std::string target(const Value* value, bool isOnlyAssignment) {
    const Variable& variable = e.variables.of(value);
    if (variable.isDeclared) return variable.name;
    // g++ keeps a const struct in memory.
    if (!isOnlyAssignment || variable.isShared || value->type.lanes) return declaration(value, variable.type);
    return declaration(value, value->type.isPointer() ? variable.type + " const" : "const " + variable.type);
  }

  void define(const Value* value, const llvm::Twine& expression) {
    line(target(value, true) + " = " + expression + ";");
  }

  // From a number or an untyped pointer.
  void defineFrom(const Value* value, const llvm::Twine& expression) {
    define(value, e.typeOf(value) == spell(value->type) ? expression.str() : e.converted(value, expression.str()).text);
  }

  // Writes x = x + y as x += y.
  void assign(const Value* value, const Op* op, llvm::StringRef expression, bool isOnlyAssignment) {
    const std::string& name = variableOf(value);
    if (op && op->is<Add, Sub, Mul>() && !value->type.lanes && e.of(op->operands[0]) == name &&
        expression.consume_front(name))
      line(name + expression.take_front(2) + "= " + e.of(op->operands[1]) + ";");
    else line(target(value, isOnlyAssignment) + " = " + expression + ";");
  }

  // All at once: a variable that a later value reads is assigned only after that.
  void assignAll(llvm::ArrayRef<Value*> targets, llvm::ArrayRef<Value*> values) {
    llvm::SmallVector<std::string> texts;
    for (const auto [to, value] : llvm::zip(targets, values)) texts.push_back(e.convertedTo(to, value).text);
    llvm::SmallVector<std::pair<const Value*, std::string>> deferred;
    for (const auto [k, to] : llvm::enumerate(targets)) {
      const std::string& name = variableOf(to);
      if (texts[k] == name) continue;
      const Op* op = e.inlining.isInlined(values[k]->op) ? values[k]->op : nullptr;
      markSource(op);
      if (llvm::any_of(llvm::drop_begin(texts, k + 1), [&](llvm::StringRef later) { return later.contains(name); })) {
        deferred.emplace_back(to, names.fresh("next_" + describeValue(to, e.pointees)));
        line(e.typeOf(to) + " " + deferred.back().second + " = " + texts[k] + ";");
      } else {
        assign(to, op, texts[k], false);
      }
    }
    for (const auto& [to, copy] : deferred) assign(to, nullptr, copy, false);
  }

  void writeOps(llvm::ArrayRef<Op*> ops) {
    for (const Op* op : ops) {
      if (e.inlining.isInlined(op)) continue;
      markSource(op);
      if (const If* branch = op->as<If>()) writeIf(branch);
      else if (const Loop* loop = op->as<Loop>()) writeLoop(loop);
      else if (const Stage* stage = op->as<Stage>()) writeStage(stage);
      else if (const Launch* launch = op->as<Launch>()) writeLaunch(launch);
      else if (const Outlined* part = op->as<Outlined>()) writeOutlined(part);
      else if (const Allocate* allocation = op->as<Allocate>()) writeAllocation(allocation);
      else if (const Contract* product = op->as<Contract>()) writeContract(product);
      else if (const MultiplyMatrices* joined = op->as<MultiplyMatrices>()) writeJoinedProduct(joined);
      else if (const MatrixStep* matrices = op->as<MatrixStep>()) writeMatrixStep(matrices);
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
      if (release->region == Region::tangents) return line("tape.tangent_heap.release(" + operands() + ");");
      if (release->region == Region::pool) return line("pool.release(" + operands() + ");");
      return line("deallocate(tape, " + operands() + alignmentArgument(release->layout, true) + ");");
    }
    if (const Guard* guard = op->as<Guard>())
      return line(declaration(op->result(), "Guard") + "(tape, " + names.of(guard->destructor) + ", " +
                  llvm::Twine(guard->size) + ", " + e.typedList(op->operands) + ");");
    if (op->is<Dismiss>()) return line(variableOf(op->operands[0]) + ".dismiss();");
    if (const Call* call = op->as<Call>()) {
      std::string text = names.of(call->callee) + "(tape";
      for (const auto [parameter, argument] : llvm::zip(call->callee->body->arguments, op->operands))
        text += ", " + e.convertedTo(parameter, argument).text;
      return defineAll(op, text + ")");
    }
    if (const Primitive* primitive = op->as<Primitive>())
      return defineAll(op, (primitive->recorded ? "record_rule<" : "apply_rule<") + ruleAndArguments(primitive) +
                               ">(tape, {" + e.typedList(op->operands) + "})");
    if (const Message* message = op->as<Message>()) return writeMessage(message);
    if (const AddToSpareSum* addition = op->as<AddToSpareSum>())
      return line("worker.sums[" + llvm::Twine(sumCount(enclosingStage(op->parent)) - 1) + " - " +
                  e.term(addition->position()).within(Term::Multiplicative) + "] += " + e.of(addition->term()) + ";");
    if (op->is<Push>()) return line("tape.push(" + e.typedList(op->operands) + ");");
    if (op->is<Pop>()) {
      for (const Value* result : op->results)
        if (!e.variables.of(result).isDeclared) line(target(result, false) + ";");
      return line("tape.pop(" +
                  llvm::join(llvm::map_range(op->results, [&](const Value* each) { return variableOf(each); }), ", ") +
                  ");");
    }
    if (const BeginReduction* reduction = op->as<BeginReduction>())
      return line("tape.reduced.add(" + llvm::Twine(reduction->site) + ", " + operands() + ", " +
                  llvm::Twine(reduction->reals) + ");");
    if (op->is<EndReduction>()) return line("tape.reduced.remove(" + operands() + ");");
    if (const MapArray* map = op->as<MapArray>())
      return line("map_terms<" + spell(realOfSize(map->size)) + ">(" + operands() +
                  ", [](const auto& lanes) { return " + nameOf(map->function) + "(lanes); });");
    if (const RequireUnchanged* claim = op->as<RequireUnchanged>())
      return line("if (!" + wholeObject(claim->wholeTypes) + "::can_copy(*as<" + claim->type + ">(" +
                  e.of(claim->object()) + "))) throw_cannot_keep(" + locatedLiteral(op, claim->message) + ");");
    if (const Fail* failure = op->as<Fail>())
      return line((failure->isOutOfRange ? "throw_out_of_range(" : "throw_invalid_call(") +
                  locatedLiteral(op, failure->message) + (op->operands.empty() ? "" : ", " + operands()) + ");");
    if (const Bail* bail = op->as<Bail>()) {
      if (bail->defers) line("tiles.defer(worker);");
      return line(bail->defers ? "goto next_tile;" : "return false;");
    }
    op->results.empty() ? line(e.compute(op).text + ";") : assign(op->result(), op, e.compute(op).text, true);
  }

  void writeMessage(const Message* op) {
    const std::string shadows = op->recorded ? ", {" + e.list(op->buffers().take_back(op->layers().size())) + "}" : "";
    defineAll(op, llvm::formatv("pass_message(tape, {{Routine::{0}, {1}, {2}, {3}}, {{{4}}{5})", op->routine,
                                locatedLiteral(op, ""), op->size, op->stream, e.list(op->layers()), shadows));
  }

  void writeRun(const AdjacentAccess* op) {
    const llvm::ArrayRef<Value*> values =
        op->is<GatherAdjacent>() ? llvm::ArrayRef(op->results) : op->as<ScatterAddAdjacent>()->values();
    const std::string run = names.fresh("run"),
                      pointers = e.lvalues.find(spell(values[0]->type.scalar), op->address()).pointer.text;
    const std::string array = spell(values[0]->type) + " " + run + "[" + std::to_string(values.size()) + "]";
    line(array + (op->is<GatherAdjacent>() ? ";" : " = {" + e.list(values) + "};"));
    line(op->info().name + "(" + pointers + ", " + run + (op->mask()->integer() == 1 ? "" : ", " + e.of(op->mask())) +
         ");");
    for (const auto [k, result] : llvm::enumerate(op->results)) define(result, run + "[" + llvm::Twine(k) + "]");
  }

  void defineAll(const Op* op, const std::string& call) {
    if (op->results.empty()) return line(call + ";");
    if (op->results.size() == 1) return defineFrom(op->result(), call);
    const std::string all = names.fresh("results");
    line(Names::maybeUnused(all) + "const auto " + all + " = " + call + ";");
    for (const auto [k, result] : llvm::enumerate(op->results))
      if (!e.inlining.usesOf(result).empty()) defineFrom(result, "std::get<" + llvm::Twine(k) + ">(" + all + ")");
  }

  void writeAllocation(const Allocate* op) {
    const std::string size = spellBytes(op->size, op->interleaved), count = op->count() ? e.of(op->count()) : "1";
    const std::string extent = count + ", " + size, alignment = alignmentArgument(op->layout, op->isOnHeap());
    const std::string filled = extent + (op->zeroed ? ", Fill::zeros" : "");
    const std::string arguments = filled + (op->zeroed || alignment.empty() ? "" : ", Fill::nothing") + alignment;
    if (op->region == Region::pool) return defineFrom(op->result(), "pool.allocate(" + filled + ")");
    if (op->isOnHeap()) {
      const char* allocator = op->region == Region::tangents  ? "tape.tangent_heap.allocate_zeros("
                              : op->region == Region::tracked ? "tape.tracked.allocate("
                                                              : "new_array(";
      return defineFrom(op->result(), allocator + extent + alignment + ")");
    }
    if (op->region == Region::tape && op->sharded)
      return defineFrom(op->result(), "tape.reserve_shards(" + extent + ")");
    if (op->region == Region::tape) return defineFrom(op->result(), "tape.reserve(" + arguments + ")");
    const std::string storage = names.fresh(describeValue(op->result(), e.pointees) + "_storage");
    if (isOnStack(op)) return writeLocal(op, storage);
    line("const Scratch " + storage + "(tape, " + arguments + ");");
    defineFrom(op->result(), storage + ".data()");
  }

  void writeLocal(const Allocate* op, const std::string& storage) {
    const Value* local = op->result();
    const std::string alignment =
        std::to_string(std::max<std::int64_t>(op->alignment(), op->interleaved || op->size % 32 == 0 ? 64 : 16));
    const bool isZeroed = op->zeroed || (op->size <= 64 && !op->interleaved);
    const std::string type = e.lvalues.pointeeOf(local), end = isZeroed ? "{};" : ";";
    const auto numbers = e.lvalues.numbersAt(local);
    if (e.lvalues.isObject(local) && numbers && op->alignment() == 0) return line(declaration(local, type) + end);
    if (e.lvalues.isObject(local))
      return line(declaration(local, "auto&&") + " = Space<" + type + ", " + alignment + ">(" +
                  (isZeroed ? "Fill::zeros" : "") + ").object;");
    const bool isArray = numbers && numbers->lanes == op->interleaved && op->size % numbers->size() == 0;
    line("alignas(" + alignment + ") " + (isArray ? type : "std::byte") + " " + storage + "[" +
         (isArray ? std::to_string(op->size / numbers->size()) : spellBytes(op->size, op->interleaved)) + "]" + end);
    isArray ? define(local, storage) : defineFrom(local, storage);
  }

  void writeContract(const Contract* op) {
    std::string text = (op->orZero ? "contract<true>(" : "contract(") + e.list({op->rows(), op->columns()});
    for (const Contract::Role role : Contract::roles) {
      const MatrixRef x = op->matrix(role);
      const Type type(x.type.scalar, op->isInterleaved(role) && !x.pointer->type.lanes);
      text += ", Strided{" + e.lvalues.find(spell(type), x.pointer).pointer.text;
      for (const Value* step : {x.rowStep, x.columnStep}) text += ", " + (step->integer() == 0 ? "Zero{}" : e.of(step));
      text += "}";
    }
    line(text + ");");
  }

  void writeJoinedProduct(const MultiplyMatrices* op) {
    const std::string type = spell(realOfSize(op->size));
    std::string text = "multiply_matrices<" + type + (op->orZero ? ", true>(" : ">(") +
                       e.list({op->rows(), op->columns(), op->depth()});
    for (const Contract::Role role : Contract::roles) {
      const MatrixRef x = op->matrix(role);
      text += ", {" + e.lvalues.find(type, x.pointer).pointer.text + ", " + e.list({x.rowStep, x.columnStep}) + "}";
    }
    line(text + ");");
  }

  void writeMatrixStep(const MatrixStep* op) {
    llvm::SmallVector<std::string> arguments;
    for (const unsigned k : llvm::seq(op->matrixCount())) {
      const Matrix x = op->matrix(k);
      const auto parts = x.operands();
      const bool isWhole = x.below->integer() == Matrix::allDiagonals && x.above->integer() == Matrix::allDiagonals;
      arguments.push_back("matrix<" + spell(x.type) + ">(" + e.lvalues.find(spell(x.type), x.pointer).pointer.text +
                          ", " + e.list(llvm::ArrayRef(parts).slice(1, isWhole ? 4 : 6)) + ")");
    }
    if (const MatrixProduct* product = op->as<MatrixProduct>()) arguments.push_back(e.of(product->factor()));
    line(op->info().name + (op->orZero ? "_or_zero<" : "<") + spell(realOfSize(op->size)) + ">(" +
         llvm::join(arguments, ", ") + ");");
  }

  void writeArm(const Op* op, const Block* arm) {
    writeOps(arm->ops);
    if (!endsInThrow(arm)) assignAll(op->results, arm->yields);
  }

  void writeIf(const If* op) {
    const Term condition = e.term(op->condition());
    const auto hasNoStatements = [&](const Block* arm) {
      return llvm::all_of(arm->ops, [&](const Op* inner) { return e.inlining.isInlined(inner); });
    };
    const auto yield = [&](int side) { return e.term(op->blocks[side]->yields[0]).within(Term::Additive); };
    if (op->results.size() == 1 && !op->result()->type.lanes && !op->result()->type.isPointer() &&
        llvm::all_of(op->blocks, hasNoStatements))
      return define(op->result(), condition.within(Term::Relational) + " ? " + yield(0) + " : " + yield(1));
    for (const Value* result : op->results)
      if (!e.variables.of(result).isDeclared) line(target(result, false) + "{};");
    const auto isEmpty = [&](const Block* arm) {
      const auto stays = [&](const Value* result, const Value* value) {
        return e.term(value).text == variableOf(result);
      };
      return hasNoStatements(arm) && std::ranges::equal(op->results, arm->yields, stays);
    };
    if (isEmpty(op->blocks[0]))
      return braces("if (!" + condition.within(Term::Primary) + ")", [&] { writeArm(op, op->blocks[1]); });
    braces("if (" + condition.text + ")", [&] {
      scoped([&] { writeArm(op, op->blocks[0]); });
      if (isEmpty(op->blocks[1])) return;
      out.append(2UL * depth - 2, ' ') += std::string(Names::endScope) + "} else {" + Names::beginScope + '\n';
      writeArm(op, op->blocks[1]);
    });
  }

  void writeOutlined(const Outlined* op) {
    if (!op->results.empty()) {
      line(Names::beginScope + llvm::Twine("struct {"));
      for (const Value* result : op->results)
        line("  " + e.typeOf(result) + " " + llvm::StringRef(variableOf(result)).split('.').second + ";");
      line(Names::endScope + llvm::Twine("} ") + llvm::StringRef(variableOf(op->result())).split('.').first + ";");
    }
    const auto givesLanes = [](const Op* each) { return !each->results.empty() && each->result()->type.lanes; };
    braces(
        anyOp(op->body(), givesLanes) ? "[&]() SG_OUTLINED SG_TILE_BODY" : "[&]() SG_OUTLINED",
        [&] { writeArm(op, op->body()); }, "();");
  }

  // Each carried value is one variable, which holds the loop's result in the end.
  void writeLoop(const Loop* op) {
    assignAll(op->results, llvm::ArrayRef(op->operands).take_back(op->carriedCount()));
    markSource(op);
    std::string head = "while (true)";
    const For* counted = op->as<For>();
    if (counted) {
      const std::string index = variableOf(counted->index()), count = e.term(counted->count()).within(Term::Additive);
      head = "for (std::size_t " + index +
             (counted->reversed ? " = " + count + "; " + index + "-- > 0;)"
                                : " = 0; " + index + " < " + count + "; ++" + index + ")");
    }
    if (counted && counted->independent)
      line(counted->count()->isConstant() ? "SG_FIXED_INDEPENDENT_ITERATIONS" : "SG_INDEPENDENT_ITERATIONS");
    braces(head, [&] {
      if (op->rewindsTape) line("const Rewind " + names.fresh("rewind") + "(tape);");
      writeOps(op->body()->ops);
      std::string again = counted ? "" : e.term(op->decision()).within(Term::Primary);
      if (llvm::any_of(op->results,
                       [&](const Value* each) { return llvm::StringRef(again).contains(variableOf(each)); })) {
        again = names.fresh("again");
        line("const bool " + again + " = " + e.of(op->decision()) + ";");
      }
      assignAll(op->results, llvm::ArrayRef(op->body()->yields).take_back(op->carriedCount()));
      if (!counted) line("if (!" + again + ") break;");
    });
  }

  static bool isPooled(const Op* op) {
    if (const Delete* release = op->as<Delete>()) return release->region == Region::pool;
    return op->is<Allocate>() && allocatedIn(Region::pool, op->result());
  }

  static bool fillsTape(const Op* op) {
    if (const Elements* elements = op->as<Elements>()) return elements->retained;
    return op->is<Primitive, Call, Stage>() || (traitsOf(op).usesTape && !traitsOf(op).pure) || isPooled(op) ||
           (op->is<Allocate>() && allocatedIn(Region::tape, op->result()));
  }

  void writeBody(const Stage* stage, const Block* body) {
    const bool isTile = body != stage->body(), keepsTape = stage->saves;
    if (isTile) line("constexpr int N = " + llvm::Twine(stage->tileVectors) + " * native_lanes<double>;");
    line("[[maybe_unused]] Tape& tape = worker.tape;");
    if (anyOp(body, addsWide)) line("const WideSums wide(worker);");
    if (containsOp<LaterCount>(body)) line("Lookout lookout;");
    const llvm::DenseSet<const Op*> prologue = prologueOf(body);
    std::vector<Op*> ops = body->ops;
    std::ranges::stable_partition(ops, [&](const Op* op) { return prologue.contains(op); });
    writeOps(llvm::ArrayRef(ops).take_front(prologue.size()));
    markSource(stage);
    // As variables, many sums would only make more work for the C++ compiler's register allocator.
    const std::string count = std::to_string(body->yields.size()),
                      array = body->yields.size() > mostSums ? names.fresh("sums") : "";
    if (!array.empty()) line(spell(body->yields[0]->type) + " " + array + "[" + count + "]{};");
    llvm::SmallVector<std::string> sums;
    for (const auto [k, result, term] : llvm::enumerate(stage->sums(), body->yields))
      if (!array.empty()) sums.push_back(array + "[" + std::to_string(k) + "]");
      else
        line(spell(term->type) + " " + sums.emplace_back(names.fresh(describeValue(result, e.pointees) + "_part")) +
             "{};");

    const bool usesPool = anyOp(body, isPooled);
    if (usesPool && keepsTape) line("Pool pool(tape);");
    const auto writeElement = [&] {
      if (isTile) {
        define(body->arguments[0], "tiles.indices()");
        define(body->arguments[1], "tiles.valid()");
        for (const auto& [array, size] : arraysToFetch(stage))
          line("tiles.fetch_ahead(" + e.of(array) + ", " + llvm::Twine(size) + ");");
      }

      if (!keepsTape && anyOp(body, fillsTape)) line("const Rewind " + names.fresh("rewind") + "(tape);");
      if (usesPool && !keepsTape) line("Pool pool(tape);");
      writeOps(llvm::ArrayRef(ops).drop_front(prologue.size()));
      for (const auto [sum, term] : llvm::zip(sums, body->yields)) {
        markSource(term->op);
        line(sum + (isTile ? " = " + sum + " + " + e.term(term).within(Term::Multiplicative) : " += " + e.of(term)) +
             ";");
      }
    };
    const bool defers = anyOp(body, [](const Op* op) { return op->is<Bail>() && op->as<Bail>()->defers; });
    braces(isTile ? loopOverTiles(stage) : loopOverElements(stage, variableOf(body->arguments[0])), [&] {
      if (!defers) return writeElement();
      braces("if (!tiles.passes_over(worker))", writeElement);
      line("next_tile:;");
    });
    if (!array.empty()) line("add_sums(worker, " + array + ");");
    else
      for (const auto [k, sum] : llvm::enumerate(sums))
        line("worker.sums[" + llvm::Twine(k) + "] += " + (isTile ? "lane_sum(" + sum + ")" : sum) + ";");
    if (isTile) line("return true;");
  }

  void writeLaunch(const Launch* op) {
    const auto word = [&](const Value* input) {
      return (input->type.isPointer() ? "word(" : "word<" + spell(input->type) + ">(") + e.of(input) + ")";
    };
    const std::string inputs = names.fresh("inputs"), call = names.fresh("call");
    line("const std::array<std::uint64_t, " + llvm::Twine(op->operands.size()) + "> " + inputs + "{" +
         llvm::join(llvm::map_range(op->operands, word), ", ") + "};");
    line("KernelCall " + call + "{kernels::" + op->name() + ", " + inputs + "};");
    define(op->result(), "&" + call);
  }

  void writeStage(const Stage* stage) {
    std::string options = optionsOf(stage);
    if (stage->kernel()) options += ", .on_device = as<KernelCall>(" + e.of(stage->kernel()) + ")";
    const std::vector<std::string> outerObjects = objects;
    line(declaration(stage->record(), "Stage&") + " = " + (stage->adjoint ? "run_adjoint" : "run_stage") + "(tape, " +
         e.typedList({stage->placement(), stage->size()}) + ", {" + options + "},");
    indented([&] {
      for (const Block* body : stage->blocks) {
        const std::size_t start = out.size();
        braces(
            body == stage->body() ? "[=](Worker& worker)" : "[=](Worker& worker) SG_TILE_BODY",
            [&] { writeBody(stage, body); }, body == stage->blocks.back() ? ");" : ",");
        std::string captures;
        for (const std::string& object : outerObjects)
          if (out.find(object, start) != std::string::npos) captures += ", &" + object;
        out.insert(out.find(']', out.find(Names::beginScope, start)), captures);
      }
    });
    for (const auto [k, total] : llvm::enumerate(stage->sums()))
      define(total, "total_of(" + variableOf(stage->record()) + ", " + llvm::Twine(k) + ")");
  }

  const Function& function;
  Draft& draft;
  Names& names;
  Expressions e;
  std::string& out;
  std::vector<Variable*> declared;  // in the scopes that are open
  std::vector<std::string> objects; // the variables that a body must not copy
  unsigned depth = 0;
  const Location* source = nullptr; // of the statement being written
};

llvm::SetVector<Function*> withDestructors(llvm::ArrayRef<Function*> called) {
  llvm::SetVector<Function*> functions(called.begin(), called.end());
  for (Function* function : called) functions.set_union(reachableFrom(function, Unwinding::Included));
  return functions;
}

} // namespace

void emitGlobalDeclarations(llvm::ArrayRef<Function*> called, llvm::raw_ostream& out) {
  llvm::SetVector<llvm::StringRef> declarations;
  for (const Function* function : withDestructors(called))
    walkEach<NativeCall>(function->body, [&](const NativeCall* op) { declarations.insert(op->declaration); });
  for (const llvm::StringRef each : declarations) out << each;
}

bool needsTape(const Function& function) {
  return anyOp(function.body, [](const Op* op) {
    if (op->is<Allocate>()) return !isOnStack(op->as<Allocate>());
    if (const ForeignCall* call = op->as<ForeignCall>())
      return call->traits().usesTape ||
             (op->is<RuntimeCall>() && op->as<RuntimeCall>()->context() != RuntimeContext::Nothing);
    if (op->is<Loop>()) return op->as<Loop>()->rewindsTape;
    return op->is<Elements, ThreadCopy, Delete>() ||
           (op->effect() == Effect::Ordered && !op->is<Fail, MapArray, FetchBelow, StoreVector, RequireData>());
  });
}

std::string commentText(llvm::StringRef text) {
  std::string safe = text.str();
  std::ranges::replace_if(safe, [](unsigned char c) { return c < ' ' || c == '\\'; }, '?');
  return safe;
}

Names emitFunctions(llvm::ArrayRef<Function*> called, const FunctionStyle& style, llvm::raw_ostream& out) {
  const llvm::SetVector<Function*> functions = withDestructors(called);
  Draft draft{Pointees(functions.getArrayRef()), style.hasLineDirectives, style.qualifiers};
  for (const Function* function : functions) StatementWriter(*function, draft).write();
  out << draft.names.resolve(draft.declarations + draft.definitions, style.isReserved);
  return draft.names;
}

std::string withOwnLines(llvm::StringRef file, llvm::StringRef path) {
  std::string text;
  for (const auto [k, line] : llvm::enumerate(llvm::to_vector(llvm::split(file.rtrim('\n'), '\n'))))
    text += (line == ownLine ? lineDirective(k + 2, path) : line.str()) + '\n';
  return text;
}

} // namespace sgc
