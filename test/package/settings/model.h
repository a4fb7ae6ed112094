#pragma once
#include <shardgrad/annotations.h>

#include <Eigen/Core>

struct Tagged { // Eigen aligns the vector for the instruction set.
  char tag;
  Eigen::Vector4d position;
  double mass;
};

// GCC puts `copies` in the padding at the end of the base, and Clang does not.
struct Reading {
  Reading() = default;
  double level;
  int sensor;
};
struct Repeated : Reading {
  int copies;
};

SG_DIFFERENTIABLE double by_settings(double x);
SG_DIFFERENTIABLE double by_compiler(double x);
SG_DIFFERENTIABLE double by_layouts(double x, SG_CONST const Tagged& tagged, SG_CONST const Repeated* readings);
