#include "Target/Cuda/RouteAccesses.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

using enum RuntimeFunction;

Launch::Use arrayUse(const Allocate* op, Type type) { return {UseKind::array, 0, type.size(), op->size}; }
bool addsReal(const Op* op) { return op->is<Accumulate>() && op->as<Accumulate>()->type().isReal(); }
std::int64_t addedSize(const ScalarAccess* op) { return addsReal(op) ? op->type().size() : 0; }

class AccessRouter {
public:
  AccessRouter(Module& module, const DeviceBody& body, const PointsTo& pointsTo, WindowList& windows, Value* origin)
      : b(module, nullptr), body(body), pointsTo(pointsTo), windows(windows), origin(origin) {}

  void run(const TileProducts& products) {
    placeAllocations(products);
    findWindows();
    // Replacing an allocation hides it from the accesses that follow, so their roots are taken first.
    walkEach<ScalarAccess>(body.block(), [&](const ScalarAccess* op) { roots[op] = rootOf(op->address()); });
    walkEach<Delete>(body.block(), [&](const Delete* op) { roots[op] = rootOf(op->address()); });
    b.rewriteAll(body.block(), [&](Op* op) {
      if (ScalarAccess* access = op->as<ScalarAccess>()) return route(access);
      if (Allocate* allocation = op->as<Allocate>()) return place(allocation);
      if (op->is<Push>()) bailIf(b, b.invert(callRuntime(b, has_room_for, b.size(std::ssize(op->operands)))->result()));
      if (!op->is<Delete>()) b.block->append(op);
      else if (!arrays.contains(roots[op])) callRuntime(b, release, op->operands);
    });
    for (Value* memory : scoped) b.within(memory->block(), [&] { callRuntime(b, release, memory); });
  }

private:
  // A variable does not last from one step to the next.
  void placeAllocations(const TileProducts& products) {
    llvm::DenseMap<const Value*, unsigned> firstStep;
    llvm::DenseSet<const Value*> spansSteps;
    unsigned step = 0;
    walk(body.block(), [&](const Op* op) {
      if (products.contains(op)) ++step;
      if (op->is<Allocate>()) firstStep[op->result()] = step;
      for (Value* operand : op->operands)
        if (firstStep.lookup(rootOf(operand)) != step) spansSteps.insert(rootOf(operand));
    });
    const OwnMemory memory(body);
    walkEach<Allocate>(body.block(), [&](const Allocate* op) {
      if (memory.suitsLocal(op) && !spansSteps.contains(op->result())) locals.insert(op->result());
      else if (const auto type = memory.arrayType(op)) arrays[op->result()] = *type;
    });
  }

  bool needsSearch(const ScalarAccess* op) const {
    return !body.isOutside(rootOf(op->address())) && pointsTo.leadsOutside(op->address());
  }

  // A search is made where its pointer is, and so outside the loops that move from there.
  void findWindows() {
    llvm::SetVector<std::pair<Value*, std::int64_t>> wanted;
    llvm::SetVector<Value*> followed;
    walkEach<ScalarAccess>(body.block(), [&](const ScalarAccess* op) {
      if (needsSearch(op)) wanted.insert({rootOf(op->address()), addedSize(op)});
      if (op->is<Load>() && op->type().isPointer()) followed.insert(rootOf(op->address()));
    });
    if (wanted.empty()) return;
    forEachEscaping(body.block(), [&](Value* pointer) { followed.insert(rootOf(pointer)); });
    for (Value* root : followed)
      if (body.isOutside(root)) windows.position({UseKind::follow}, root);
    for (const auto& [root, added] : wanted) {
      Block* searches = b.module.addBlock(nullptr);
      b.location = root->op ? root->op->location : body.stage->location;
      b.within(searches, [&] { found[{root, added}] = callRuntime(b, find, {root, b.size(added)})->result(); });
      found[{root, added}]->name = "window";
      std::vector<Op*>& ops = root->block()->ops;
      root->block()->take(root->op ? llvm::find(ops, root->op) + 1 : ops.begin(), *searches);
    }
  }

  void place(Allocate* op) {
    if (locals.contains(op->result())) {
      op->layout = nullptr;
      return b.block->append(op);
    }
    if (const auto array = arrays.find(op->result()); array != arrays.end()) {
      const Type type = array->second;
      Value* window = windows.window(arrayUse(op, type), op->result());
      op->result()->replacement = origin;
      if (!op->zeroed) return;
      b.forEach(b.mul(op->countOrOne(b), b.size(op->size / type.size())), [&](Value* k) {
        Value* address = b.index(origin, k, type.size());
        Value* place = callRuntime(b, in_array, {window, address, b.size(type.size())})->result();
        place->name = "place";
        b.store(place, b.zero(type));
      });
      return;
    }
    Value* memory = callRuntime(b, allocate, {op->countOrOne(b), b.size(op->size), b.boolean(op->zeroed)})->result();
    memory->name = op->result()->name;
    op->result()->replacement = checked(memory);
    if (endsWithBlock(op) && b.block != body.block()) scoped.push_back(memory);
  }

  Value* checked(Value* place) {
    bailIf(b, b.eq(place, b.zero(Scalar::Ptr)));
    return place;
  }

  // Null for the element's heap.
  Value* windowFor(const ScalarAccess* op, Value* root) {
    if (!body.isOutside(root)) return found.lookup({root, addedSize(op)});
    const UseKind kind = op->is<Load>() ? UseKind::read : addsReal(op) ? UseKind::add : UseKind::write;
    return windows.window({kind, 0, addedSize(op)}, root);
  }

  void reach(ScalarAccess* op, Value* root) {
    Value *address = op->address(), *size = b.size(op->type().size());
    if (const auto array = arrays.find(root); array != arrays.end()) {
      Value* window = windows.window(arrayUse(root->definedBy<Allocate>(), array->second), root);
      op->address() = callRuntime(b, in_array, {window, address, size})->result();
    } else if (Value* window = windowFor(op, root); !window) {
      op->address() = checked(callRuntime(b, in_heap, {address, size})->result());
    } else if (addsReal(op)) {
      return bailIf(b, b.invert(callRuntime(b, add, {window, address, op->scalar()})->result()));
    } else {
      op->address() = checked(callRuntime(b, in_window, {window, address, size})->result());
    }
    op->address()->name = "place";
    b.block->append(op);
  }

  void route(ScalarAccess* op) {
    Value* root = roots[op];
    Value* condition = op->mask() ? op->operands.pop_back_val() : b.boolean(true);
    if (std::exchange(op->nullable, false)) condition = b.both(condition, b.ne(op->address(), b.zero(Scalar::Ptr)));
    const auto append = [&] { locals.contains(root) ? b.block->append(op) : reach(op, root); };
    if (condition->integer() == 1) return append();
    If* branch = b.createIf(condition);
    b.within(branch->body(), append);
    if (op->results.empty()) return;
    b.module.handOverResults(op, branch);
    branch->blocks[0]->yields = op->results;
    branch->blocks[1]->yields = {b.zero(op->type())};
  }

  Builder b;
  const DeviceBody& body;
  const PointsTo& pointsTo;
  WindowList& windows;
  Value* origin;
  llvm::DenseSet<const Value*> locals;
  llvm::DenseMap<const Value*, Type> arrays;
  llvm::DenseMap<std::pair<Value*, std::int64_t>, Value*> found;
  llvm::DenseMap<const Op*, Value*> roots;
  Values scoped; // on the heap until their blocks end
};

} // namespace

std::size_t WindowList::position(const Launch::Use& use, Value* root) {
  for (const auto [k, entry] : llvm::enumerate(all))
    if (entry.use == use && roots[k] == root) return k;
  Builder constants(module, nullptr);
  Value* input = use.kind == UseKind::array ? root->definedBy<Allocate>()->countOrOne(constants) : root;
  const std::string name = root->name.empty() ? "window" : root->name.str() + "_window";
  all.push_back({use, input, module.addArgument(kernel.body, Scalar::Ptr, module.keep(name))});
  roots.push_back(root);
  return all.size() - 1;
}

std::size_t WindowList::positionFor(const DeviceBody& body, Value* root, Type type, bool isTarget) {
  if (!body.isOutside(root)) return position(arrayUse(root->definedBy<Allocate>(), type), root);
  return position(isTarget ? Launch::Use{UseKind::add, 0, type.size()} : Launch::Use{UseKind::read}, root);
}

void routeAccesses(Module& module, const DeviceBody& body, const TileProducts& products, const PointsTo& pointsTo,
                   WindowList& windows, Value* arrayOrigin) {
  AccessRouter(module, body, pointsTo, windows, arrayOrigin).run(products);
}

} // namespace sgc
