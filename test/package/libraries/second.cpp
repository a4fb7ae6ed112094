#include "offset.sg.h"
#include "second.sg.h"

#include <iostream>

double halved(double x) { return x / 2; }

int main() {
  set_offset(1);
  const double slope = three_terms_grad(2).d_x;
  std::cout << slope << ' ' << offset_square_grad(4).d_x << " after " << legacy_calls() << '\n';
}
