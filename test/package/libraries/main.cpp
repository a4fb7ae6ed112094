#include "model.sg.h"

#include <iostream>

struct Cube : Shape {
  double area(double width) const override { return 6 * width * width; }
};

int main() {
  set_gain(4);
  set_weight(13);
  set_shift(7);
  const auto result = total_grad({0.5, 3, 2, 1, 1, 2, 1, 1, 1}, Cube());
  for (const double slope : result.d_x) std::cout << slope << ' ';
  std::cout << "after " << samples_seen() << ' ' << legacy_calls() << '\n';
}
