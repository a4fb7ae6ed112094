#pragma once

#include "table.h"

class Filter {
public:
  explicit Filter(double rate);
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  ~Filter();
  void add(double sample);
  double level() const;

private:
  struct State;
  State* state;
};
int samples_seen();

struct Shape {
  virtual ~Shape() = default;
  virtual double area(double width) const = 0;
};
const Shape& shape_with_corners(int corners);

template <class Real> Real polynomial(Real x);
double scaled(double x);
extern "C" double legacy_cube(double x);
extern "C" int legacy_calls();
