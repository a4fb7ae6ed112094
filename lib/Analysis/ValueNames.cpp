#include "Analysis/ValueNames.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
namespace {

// For an op: a noun, and a phrase from the names of its operands, which is better if they all have one.
struct Wording {
  llvm::StringRef op, noun, phrase = {};
};

constexpr Wording wordings[] = {{"add", "sum", "$0_plus_$1"},
                                {"sub", "difference", "$0_minus_$1"},
                                {"mul", "product", "$0_times_$1"},
                                {"mul_or_zero", "product", "$0_times_$1"},
                                {"div", "ratio", "$0_over_$1"},
                                {"rem", "remainder", "$0_mod_$1"},
                                {"neg", "negated", "neg_$0"},
                                {"not", "inverted", "not_$0"},
                                {"eq", "is_equal", "$0_is_$1"},
                                {"ne", "differs", "$0_is_not_$1"},
                                {"lt", "is_less", "$0_below_$1"},
                                {"le", "is_at_most", "$0_at_most_$1"},
                                {"and", "both", "$0_and_$1"},
                                {"or", "either", "$0_or_$1"},
                                {"select", "chosen", "$1_or_$2"},
                                {"if", "chosen"},
                                {"cast", "converted", "$0_cast"},
                                {"distance", "count"},
                                {"load", "entry"},
                                {"index", "part"},
                                {"guard", "guard", "$0_guard"},
                                {"thread_copy", "own_shadow", "own_$0"},
                                {"fused_seed", "seed", "seed"},
                                {"sparse_copy", "sparse_shadow", "sparse_$0"},
                                {"splat", "lanes", "$0_lanes"},
                                {"extract", "of_lane", "$0_of_lane"},
                                {"any", "any_lane", "any_$0"},
                                {"lane_max", "most", "most_$0"}};
constexpr int deepestPhrase = 2;
constexpr std::size_t longestPhrase = 32;

Wording wordingOf(const Op* op) {
  const Wording* found = llvm::find_if(wordings, [&](const Wording& each) { return each.op == op->info().name; });
  return found == std::end(wordings) ? Wording() : *found;
}

llvm::StringRef calleeOf(const Op* op) {
  if (const Math* math = op->as<Math>()) return nameOf(math->function);
  if (const RuntimeCall* call = op->as<RuntimeCall>()) return nameOf(call->function);
  if (const Call* call = op->as<Call>()) return llvm::StringRef(call->callee->name).split('.').first;
  return op->is<NativeCall>() ? op->as<NativeCall>()->callee : "";
}

// Each function gives an empty name if there is nothing to go by. `depth` is how many more ops it may spell out.
struct Namer {
  const Pointees& pointees;

  std::string element(const Index* index, bool isStartOfMore, int depth) const {
    const SourceType::Path path = pointees.arrayOf(index);
    const std::string array = nameAlong(derive(splitFields(index->base()).first, depth),
                                        llvm::ArrayRef(path).drop_back(path.empty() ? 0 : 1));
    llvm::StringRef stem = llvm::StringRef(array).split("_from_").first;
    for (const char* suffix : {"_lanes", "_data", "_part"}) stem.consume_back(suffix);
    if (stem.empty()) return "";
    if (const auto number = index->position()->integer(); number >= 0)
      return nameAlong(stem, {{nullptr, 0, std::to_string(*number)}});
    const std::string position = derive(index->position(), isStartOfMore ? 0 : 1);
    if (position.empty()) return stem.str() + (isStartOfMore ? "_part" : "_entry");
    return stem.str() + (isStartOfMore ? "_from_" : "_") + position;
  }

  std::string member(const Value* pointer, llvm::ArrayRef<SourceType::Member> path, int depth) const {
    const Value* base = splitFields(pointer).first;
    const Index* index = base->name.empty() ? base->definedBy<Index>() : nullptr;
    return nameAlong(index ? element(index, false, depth) : derive(base, depth), path);
  }

  std::string phrase(const Op* op, int depth) const {
    std::array<std::string, 3> names;
    for (auto [name, operand] : llvm::zip(names, op->operands)) name = derive(operand, depth - 1);
    if (llvm::StringRef end = names[0]; op->is<Distance>() && end.consume_back("_end")) return end.str() + "_size";
    std::string text = calleeOf(op).empty()   ? wordingOf(op).phrase.str()
                       : op->is<NativeCall>() ? "$0_" + calleeOf(op).str()
                                              : calleeOf(op).str() + "_$0";
    for (std::size_t slot = text.size(); slot > 0 && (slot = text.rfind('$', slot - 1)) != std::string::npos;) {
      const std::size_t k = text[slot + 1] - '0';
      if (k >= names.size() || names[k].empty()) return "";
      text.replace(slot, 2, names[k]);
    }
    return depth > 0 && text.size() <= longestPhrase ? text : "";
  }

  std::string derive(const Value* value, int depth) const {
    if (!value->name.empty()) return value->name.str();
    if (const Value* original = pointees.savedAs(value)) return derive(original, depth);
    for (const auto& [number, word] : {std::pair(0.0, "zero"), {1, "one"}, {2, "two"}, {0.5, "half"}})
      if (value->real() == number || value->integer() == number) return word;
    const Op* op = value->op;
    const SourceType* type = pointees.of(value);
    if (!op || op->is<Allocate, Primitive>()) return type ? type->noun : "";
    if (depth < -deepestPhrase) return "";
    if (const Stage* stage = op->as<Stage>())
      return value != stage->record() ? "stage_sum" : stage->adjoint ? "adjoint_stage" : "stage";
    if (const Index* index = op->as<Index>()) return element(index, !type || type->scalar, depth - 1);
    if (op->is<Load>()) return member(op->operands[0], pointees.pathOf(op->operands[0]), depth - 1);
    if (op->is<Field>() && onlyAddsOffset(op)) return member(value, outermostObject(pointees.pathOf(value)), depth - 1);
    const bool onlyConverts = op->is<Cast>() || wordingOf(op).noun == "lanes";
    const bool addsNothing =
        onlyConverts && (depth < deepestPhrase || (op->is<Cast>() && op->operands[0]->name.empty()));
    return addsNothing || isIdentity(op) || op->is<Elements, Adjacent>() ? derive(op->operands[0], depth)
                                                                         : phrase(op, depth);
  }
};

} // namespace

std::string describeValue(const Value* value, const Pointees& pointees) {
  if (std::string name = Namer{pointees}.derive(value, deepestPhrase); !name.empty())
    return value->name.empty() && value->definedBy<Distance>() ? "signed_" + name : name;
  if (const Value* original = pointees.savedAs(value)) return describeValue(original, pointees);
  if (value->op && !calleeOf(value->op).empty()) return calleeOf(value->op).str() + "_result";
  if (value->op && !wordingOf(value->op).noun.empty()) return wordingOf(value->op).noun.str();
  return value->type.isPointer() ? "memory"
         : value->type.isBool()  ? "condition"
         : value->type.isReal()  ? "term"
                                 : "number";
}

} // namespace sgc
