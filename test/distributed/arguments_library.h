// Stands for a library in an -isystem folder.
#pragma once
#pragma GCC system_header

namespace library {

class Scale {
public:
  explicit Scale(double factor) : factor_(factor) {}

private:
  double factor_;
};

class Handle {
public:
  explicit Handle(int number) : number_(number) {}

private:
  int number_;
};

} // namespace library
