// Generated code keeps the user's names and lines, copies strings intact, and compiles whatever the names are.
// RUN: %shardgrad %s -o %t -- %include 2>&1 | count 0
// RUN: FileCheck %s --check-prefix=HEADER < %t/output.sg.h
// RUN: FileCheck %s < %t/output.sg.cpp
// RUN: %cxx %include -fsyntax-only %t/output.sg.cpp
#pragma once

#include <shardgrad/annotations.h>

#include <cmath>
#include <cstdio>

// HEADER: #include "{{.*}}output.hpp"
// HEADER: namespace physics
// HEADER: struct energy_gradient {
// HEADER-NEXT: double value
// HEADER-NEXT: double d_speed
// HEADER-NOT: d_mass
// HEADER: energy_gradient energy_grad(double speed, double mass)
namespace physics {

SG_DIFFERENTIABLE inline double energy(double speed, SG_CONST double mass) {
  // CHECK: // output.hpp:[[@LINE+2]]
  // CHECK-NEXT: double momentum =
  const double momentum = mass * std::sinh(speed);
  return momentum * momentum;
  // CHECK: d_momentum
}

} // namespace physics

SG_DIFFERENTIABLE inline double awkward(double tape, double result, double größe) {
  // CHECK: "$0 $1 {{\\"|\\042}}quoted{{\\"|\\042}} back{{\\\\|\\134}}slash */ %d\n"
  // CHECK: "two\nlines"
  std::printf("$0 $1 \"quoted\" back\\slash */ %d\n", '\'');
  std::puts(R"(two
lines)");
  const double t0 = std::exp(tape), d_t0 = std::sin(result), load = t0 * d_t0, exp = load * größe;
  return exp * exp;
}
