// Decides which stages have kernels, and puts each one's parts together.
#include "Target/Cuda/Passes.h"

#include "Analysis/SharedTapes.h"
#include "IR/Verifier.h"
#include "Target/Cuda/CutSteps.h"
#include "Target/Cuda/MemoryObstacles.h"
#include "Target/Cuda/RouteAccesses.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

// In bytes. CUDA allows 4,096, and a launch needs some for itself.
constexpr std::size_t largestArguments = 3800, windowSize = 32, inputSize = 8;

class KernelMaker {
public:
  KernelMaker(Module& module, DeviceBody& body, const TileProducts& products, const Function& host)
      : module(module), body(body), products(products),
        kernel(*module.addFunction(llvm::StringRef(host.name).split('.').first.str() + "_kernel")),
        windows(module, kernel) {
    kernel.location = body.stage->location;
    for (const auto& [type, name] :
         {std::pair(Scalar::U64, "step"), {Scalar::Ptr, "frame"}, {Scalar::U64, "element"}, {Scalar::Ptr, "arrays"}})
      module.addArgument(kernel.body, type, name);
  }

  // Appends it to the host's part of the body.
  Launch* make(const PointsTo& pointsTo) {
    llvm::SmallVector<std::array<std::int64_t, 3>> productWindows;
    for (const auto& [op, operands] : products)
      for (auto& positions = productWindows.emplace_back(); const Contract::Role role : Contract::roles)
        positions[role] = windows.positionFor(body, operands[role].root, realOfSize(op->as<Contract>()->size),
                                              role == Contract::Target);
    routeAccesses(module, body, products, pointsTo, windows, kernel.body->arguments[3]);
    const llvm::DenseSet<const Op*> afterEmptySteps = productsAfterProducts();

    Launch* launch = nullptr;
    body.onHost([&](Builder& b) { launch = b.create<Launch>({}, Type(Scalar::Ptr), &kernel, module.freshNumber()); });
    launch->result()->name = "kernel";
    launch->sums = std::ssize(body.block()->yields);
    launch->frameWords = cutIntoSteps(module, body, products, kernel);
    passCaptured();
    launch->passed = std::ssize(inputs);
    for (const WindowList::Entry& entry : windows.entries())
      launch->uses.emplace_back(entry.use).input = input(entry.input);
    for (const auto [product, positions] : llvm::zip(products, productWindows))
      launch->products.push_back(
          describe(product.first->as<Contract>(), product.second, positions, afterEmptySteps.contains(product.first)));
    launch->operands.assign(inputs.begin(), inputs.end());
    return launch;
  }

private:
  std::int64_t input(Value* value) {
    inputs.insert(value);
    return llvm::find(inputs, value) - inputs.begin();
  }

  llvm::DenseSet<const Op*> productsAfterProducts() const {
    llvm::DenseSet<const Op*> found;
    for (const auto [before, op] :
         llvm::zip(body.block()->ops, llvm::drop_begin(body.block()->ops, products.empty() ? 0 : 1)))
      if (products.contains(before)) found.insert(op);
    return found;
  }

  void passCaptured() {
    llvm::DenseMap<const Value*, Value*> parameters;
    forEachUse(kernel.body, [&](Value*& use, Block*) {
      const Block* outermost = use->block();
      while (outermost && outermost->parent) outermost = outermost->outer();
      if (!outermost || outermost == kernel.body) return;
      if (inputs.insert(use)) parameters[use] = module.addArgument(kernel.body, use->type, use->name);
      use = parameters[use];
    });
  }

  Launch::Product describe(const Contract* op, const std::array<AffineAddress, 3>& addresses,
                           const std::array<std::int64_t, 3>& positions, bool followsDirectly) {
    const auto operand = [&](Contract::Role role) {
      const MatrixRef x = op->matrix(role);
      return std::vector{positions[role], input(addresses[role].offset), input(addresses[role].step), input(x.rowStep),
                         input(x.columnStep)};
    };
    return {{input(op->rows()), input(op->columns())},
            operand(Contract::Target),
            operand(Contract::Left),
            operand(Contract::Right),
            op->size == 4,
            op->orZero,
            followsDirectly};
  }

  Module& module;
  DeviceBody& body;
  const TileProducts& products;
  Function& kernel;
  WindowList windows;
  llvm::SetVector<Value*> inputs;
};

struct Offer {
  DeviceBody body;
  const Function* function;
  KernelObstacle obstacle = {};
  TileProducts products = {};
  Launch* launch = nullptr;
};

// A stage that saves and its adjoint run on the same side.
KernelObstacle makeTogether(Module& module, llvm::ArrayRef<Offer*> offers) {
  for (Offer* offer : offers) {
    if (offer->obstacle) return offer->obstacle;
    offer->body.hoistInvariants();
    offer->products = chooseTileProducts(module, offer->body);
    offer->body.hoistInvariants();
  }
  const PointsTo pointsTo =
      PointsTo::within(llvm::map_to_vector(offers, [](Offer* each) -> const Stage* { return each->body.stage; }));
  for (const Offer* offer : offers)
    if (KernelObstacle obstacle = findMemoryObstacle(offer->body, pointsTo)) return obstacle;
  for (Offer* offer : offers) {
    offer->launch = KernelMaker(module, offer->body, offer->products, *offer->function).make(pointsTo);
    if (offer->launch->uses.size() * windowSize + offer->launch->passed * inputSize > largestArguments)
      return {offer->body.stage, "the body captures too many values"};
  }
  return {};
}

void accept(const Offer& offer, Diagnostics& diagnostics) {
  Stage* stage = offer.body.original;
  offer.body.host->ops.pop_back();
  stage->parent->take(llvm::find(stage->parent->ops, stage), *offer.body.host);
  stage->operands.push_back(offer.launch->result());
  if (llvm::Error problem = verify(*offer.launch->function))
    diagnostics.error(stage->location, "internal error in a kernel: " + llvm::toString(std::move(problem)));
  diagnostics.remark(stage->location, "runs on the GPU");
  for (const auto& [op, operands] : offer.products)
    diagnostics.remark(op->location, "on the GPU, this product is computed for many elements at once");
}

} // namespace

bool makeKernels(Module& module, llvm::ArrayRef<Function*> functions, Diagnostics& diagnostics) {
  std::deque<Offer> offers;
  llvm::SmallVector<Stage*> copies;
  for (const Function* function : functions)
    walkEach<Stage>(function->body, [&](Stage* stage) {
      if (stage->schedule != Schedule::chunks)
        return diagnostics.remark(
            stage->location,
            "stays on the host: its tasks are for threads, but the operations in them may use the GPU");
      Offer& offer = offers.emplace_back(DeviceBody(module, stage), function);
      offer.obstacle = offer.body.simplify();
      copies.push_back(offer.body.stage);
    });
  bool changed = false;
  for (const llvm::SmallVector<unsigned, 2>& group : groupByTape(copies)) {
    const auto together = llvm::map_to_vector(group, [&](unsigned k) { return &offers[k]; });
    if (const KernelObstacle obstacle = makeTogether(module, together)) {
      diagnostics.remark(obstacle.op->location, "stays on the host: " + obstacle.reason);
      continue;
    }
    for (const Offer* offer : together) accept(*offer, diagnostics);
    changed = true;
  }
  return changed;
}

} // namespace sgc
