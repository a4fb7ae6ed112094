#include "model.sg.h"

#include <iostream>

int main() {
  Repeated readings[2]{};
  readings[0].level = 10, readings[0].copies = 1;
  readings[1].level = 20, readings[1].copies = 3;
  std::cout << by_settings_grad(1).d_x << ' ' << by_compiler_grad(1).d_x - by_compiler(1) << ' '
            << by_layouts_grad(1, {'a', {1, 2, 3, 4}, 5}, readings).d_x << '\n';
}
