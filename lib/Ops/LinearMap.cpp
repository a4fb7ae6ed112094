#include "Ops/LinearMap.h"

#include "Ops/Builder.h"
#include "Ops/MatrixOps.h"

namespace sgc {

Matrix LinearMap::valueOf(const Matrix& x) { return adjoints ? Matrix{adjoints->saved(op, x), x.below, x.above} : x; }

Linear LinearMap::ofInput(const Matrix& x) {
  if (!isActive(x)) return {x, x.pointer};
  return {x.at(adjoints ? adjoints->targetFor(op, x.pointer, x.type) : rules.shadowOf(x.pointer)), x.pointer};
}

Linear LinearMap::ofOutput(const Matrix& x) { return {x.at(rules.shadowOf(x.pointer))}; }

void LinearMap::addStep(const Linear& source, std::function<void(bool)> append) {
  if (source.primal && !rules.pointsToActive(source.primal)) return;
  steps.emplace_back([this, primal = source.primal, append = std::move(append)] {
    if (primal) rules.ifShadowed(primal, [&] { append(adjoints != nullptr); });
    else append(adjoints != nullptr);
  });
}

void LinearMap::add(const Linear& to, const Linear& from, const Weight& weight) {
  addStep(from, [=, this](bool isTransposed) {
    from.matrix.forEachEntry(b, [&](Value* i, Value* j) {
      Value* term = (isTransposed ? to : from).matrix.load(b, i, j);
      if (weight) term = b.binary<MulOrZero>(term, weight(i, j));
      b.accumulate((isTransposed ? from : to).matrix.address(b, i, j), term);
    });
  });
}

void LinearMap::scale(const Linear& x, const Weight& weight) {
  addStep(x, [=, this](bool /*isTransposed*/) {
    x.matrix.forEachEntry(b, [&](Value* i, Value* j) {
      b.store(x.matrix.address(b, i, j), b.binary<MulOrZero>(x.matrix.load(b, i, j), weight(i, j)));
    });
  });
}

void LinearMap::addProduct(const Linear& to, Value* factor, const Matrix& left, const Linear& right) {
  addStep(right, [=, this](bool isTransposed) {
    if (isTransposed) MatrixProduct::create(b, right.matrix, factor, left.t(), to.matrix)->orZero = true;
    else MatrixProduct::create(b, to.matrix, factor, left, right.matrix)->orZero = true;
  });
}

void LinearMap::solve(const Matrix& triangle, const Linear& x) {
  addStep(x, [=, this](bool isTransposed) {
    TriangularSolve::create(b, x.matrix, isTransposed ? triangle.t() : triangle)->orZero = true;
  });
}

void LinearMap::addEither(std::function<void()> forward, std::function<void()> transposed) {
  steps.push_back(std::move(adjoints ? transposed : forward));
}

void LinearMap::repeat(Value* count, std::function<void(Value*)> addSteps) {
  steps.emplace_back([this, count, addSteps = std::move(addSteps)] {
    b.forEach(count, [&](Value* k) {
      addSteps(adjoints ? b.sub(b.sub(count, k), b.size(1)) : k);
      appendSteps();
    });
  });
}

void LinearMap::appendSteps() {
  std::vector<std::function<void()>> taken = std::exchange(steps, {});
  if (adjoints) std::ranges::reverse(taken);
  for (const auto& step : taken) step();
}

} // namespace sgc
