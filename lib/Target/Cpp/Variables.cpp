#include "Target/Cpp/Variables.h"

#include "Analysis/ValueNames.h"

namespace sgc {
namespace {

const Op* enclosingLambda(const Block* block) {
  return !block->parent || block->parent->is<Stage, Outlined>() ? block->parent : enclosingLambda(block->outer());
}

} // namespace

void Variables::assign(const Function& function, const Inlining& plan,
                       llvm::function_ref<std::string(const Value*)> types) {
  inlining = &plan;
  typeOf = types;
  given.clear();
  forEachUse(function.body, [&](Value*& use, Block*) { given.insert(use->name); });
  assignWithin(function.body);
}

void Variables::assignWithin(const Block* block) {
  const std::size_t outer = declared.size();
  for (const Value* argument : block->arguments)
    if (!variables.contains(argument)) hold(choose(argument, std::nullopt), argument);
  const llvm::DenseSet<const Op*> prologue = prologueOf(block);
  for (const Op* op : block->ops) {
    if (const Outlined* part = op->as<Outlined>()) assignMembers(part);
    else if (!inlining->isInlined(op)) assignResults(op, !prologue.contains(op));
  }
  for (; declared.size() > outer; declared.pop_back()) declared.back()->pop_back();
}

void Variables::assignResults(const Op* op, bool mayShare) {
  const Inlining::Span span = inlining->spanOf(op);
  const Loop* loop = op->as<Loop>();

  llvm::SmallVector<Variable*> results;
  for (const auto [k, result] : llvm::enumerate(op->results)) {
    const bool isObject = op->is<Guard>() || (op->is<Stage>() && k == 0) || localAt(result);
    const bool isDeclared = loop || !inlining->usesOf(result).empty();
    const auto freeAfter =
        mayShare && !isObject && isDeclared ? std::optional(loop ? span.start : span.end) : std::nullopt;
    Variable* member = variables.lookup(result);
    results.push_back(member ? member : &choose(loop ? loop->carried(k) : result, freeAfter, results));
    if (loop) hold(*results.back(), loop->carried(k));
  }
  for (const Block* nested : op->blocks) {
    const bool isFirstArm = op->is<If>() && nested == op->body();
    if (isFirstArm) otherArms.emplace_back(span.endOfBody, span.end);
    assignWithin(nested);
    if (isFirstArm) otherArms.pop_back();
  }
  for (const auto [variable, result] : llvm::zip(results, op->results)) hold(*variable, result);
}

// The results are members of one struct, which later parts capture as a whole. Each is computed in its place, unless a
// loop would then have to carry it there.
void Variables::assignMembers(const Outlined* part) {
  const std::string whole = names.fresh("part");
  for (const auto [result, yield] : llvm::zip(part->results, part->body()->yields)) {
    Variable& member =
        all.emplace_back(whole + "." + names.fresh(wantedName(yield)), typeOf(result), nullptr, nullptr, false);
    member.isDeclared = true;
    variables[result] = &member;
    if (!inlining->isInlined(yield->op) && !repeats(yield->op) && typeOf(yield) == member.type)
      variables[yield] = &member;
  }
  assignWithin(part->body());
}

Variable& Variables::choose(const Value* value, std::optional<int> freeAfter, llvm::ArrayRef<Variable*> taken) {
  constexpr std::size_t mostCandidates = 8;
  std::string name = wantedName(value);
  const std::string type = typeOf(value);
  const Op* lambda = enclosingLambda(value->block());
  const Value* original = pointees.savedAs(value);
  const Variable* savedFrom =
      original && splitFields(original).second == 0 ? variables.lookup(splitFields(original).first) : nullptr;
  std::vector<Variable*>& namesakes = visible[name];
  const auto candidates = llvm::ArrayRef(namesakes).take_back(mostCandidates);
  for (Variable* each : llvm::reverse(candidates))
    if (freeAfter && each->isShareable && each->type == type && each->lambda == lambda &&
        (!savedFrom || each->savedFrom == savedFrom) && !llvm::is_contained(taken, each) &&
        isFreeAfter(*each, *freeAfter)) {
      each->isShared = true;
      return *each;
    }
  if (!namesakes.empty() && !value->name.empty())
    name = llvm::any_of(candidates, [&](const Variable* each) { return each->type == type; }) ? "new_" + name
           : value->type.lanes                                                                ? name + "_lanes"
                               : name + (value->type.isPointer() ? "_data" : "_value");
  namesakes.push_back(
      &all.emplace_back(names.fresh(name, savedFrom ? savedFrom->name.substr(savedFrom->name.rfind('.') + 1) : ""),
                        type, lambda, savedFrom, freeAfter.has_value()));
  declared.push_back(&namesakes);
  return all.back();
}

std::string Variables::wantedName(const Value* value) {
  if (!value->name.empty()) return value->name.str();
  if (const For* loop = value->owner && value->owner->parent ? value->owner->parent->as<For>() : nullptr)
    for (const char* index : {"i", "j", "k", "l", "m"})
      if (value == loop->index() && !given.contains(index) && visible[index].empty()) return index;
  const std::string name = describeValue(value, pointees);
  return given.contains(name) ? name + "_" : name;
}

bool Variables::isFreeAfter(const Variable& variable, int position) const {
  return std::all_of(variable.reads.upper_bound(position), variable.reads.end(), [&](int read) {
    return llvm::any_of(otherArms, [&](const auto& arm) { return arm.first < read && read <= arm.second; });
  });
}

// A value from outside a loop is read until that loop ends.
void Variables::hold(Variable& variable, const Value* value) {
  variables[value] = &variable;
  for (const Inlining::Use& use : inlining->usesOf(value)) {
    int last = use.position;
    for (const Block* block = use.block; block != value->block(); block = block->outer())
      if (repeats(block->parent)) last = inlining->spanOf(block->parent).end;
    variable.reads.insert(last);
  }
}

} // namespace sgc
