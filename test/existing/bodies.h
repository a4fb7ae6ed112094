// The same constructs in bodies and in checkpointed loops.
#pragma once

#include "dispatch.h"
#include "language.h"

#include <list>
#include <map>

inline double classes_in_a_body(const Vector& x) {
  using namespace shapes;
  const std::map<int, double> scales{{0, x[0]}, {1, x[1] * x[2]}};
  const std::shared_ptr<const Curve> shared = std::make_shared<Line>(x[3], x[4]);
  const std::function<double(double)> shift = [by = x[5]](double t) { return std::sin(t + by); };
  return sg::map_reduce(sg::range(37), [&](std::size_t i) {
    const Curve& curve = i % 3 == 0 ? *shared : fixed_line;
    return shift(curve.at(0.1 * static_cast<double>(i)) * scales.at(static_cast<int>(i % 2)));
  });
}

inline double objects_of_a_body(const Vector& x) {
  using namespace shapes;
  const auto shared = std::make_shared<Line>(x[3], x[4]);
  const auto terms = sg::map(sg::range(19), [&](std::size_t i) {
    const std::shared_ptr<Curve> curve = i % 2 == 0 ? shared : std::make_shared<Line>(x[i % 6], 1);
    Vector own(3);
    for (std::size_t k = 0; k < 4; ++k) own[(i + k) % 3] += curve->at(x[k]);
    try {
      if (own[0] > 1) throw TooLarge(1);
      return own[1];
    } catch (const std::exception&) {
      return own[0] * own[2];
    }
  });
  return std::sin(sg::sum(terms));
}

inline double in_a_checkpointed_loop(const Vector& x) {
  using namespace shapes;
  std::list<double> recent{x[0], x[1]};
  const std::unique_ptr<Curve> curve = std::make_unique<Line>(x[2], x[3]);
  SG_CHECKPOINT(3)
  for (int step = 0; step < 20; ++step) {
    recent.push_back(std::sin(curve->at(recent.front())) + 0.3 * recent.back() * x[4]);
    if (recent.size() > 3) recent.pop_front();
    try {
      if (step % 5 == 0) throw TooLarge(step);
    } catch (const TooLarge& error) {
      recent.back() *= 1 + 0.01 * error.step * x[5];
    }
  }
  return digest(recent);
}

// A small std::function keeps its captures where a large one keeps a pointer.
inline double raw_storage_as_state(const Vector& x) {
  std::function<double(double)> step = [memory = x[0]](double t) mutable { return memory = std::sin(memory + t); };
  double y = x[1];
  for (int round = 0; round < 2; ++round) {
    SG_CHECKPOINT(2)
    for (int k = 0; k < 7; ++k) y = step(y) * x[2];
    step = [offset = y](double t) { return offset + std::cos(t); };
  }
  return y;
}
