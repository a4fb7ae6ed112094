#include "core.h"

namespace {

// Another file has a function of this name too.
double helper(double x) { return x * x; }

struct Square : Shape {
  double area(double width) const override { return helper(width); }
};
struct Triangle : Shape {
  double area(double width) const override { return helper(width) / 2; }
};

const Square square;
const Triangle triangle;

} // namespace

const Shape& shape_with_corners(int corners) { return corners == 4 ? static_cast<const Shape&>(square) : triangle; }
