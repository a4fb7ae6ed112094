// Entry points that C++ can call and Python cannot.
#include <shardgrad/annotations.h>

#include <set>
#include <span>

SG_DIFFERENTIABLE inline double pointed(double x, SG_CONST const double* p) { return x * *p; } // error: {parameter 'p' for Python: 'const double *' has no Python form}

SG_DIFFERENTIABLE inline double counts(double x, int& calls) { return ++calls, x; } // error: {would not see what is written to parameter 'calls'}

struct Lookup {
  std::set<int> entries; // note: {because of this field}
};
SG_DIFFERENTIABLE inline double nested(double x, std::span<const Lookup> tables) { return x; } // error: {'std::set<int>' has no Python form}

class Secret {
  int key; // note: {because of this field}
};
SG_DIFFERENTIABLE inline double hidden(double x, const Secret& secret) { return x; } // error: {has a field that cannot be set}

struct Built {
  explicit Built(int);
};
SG_DIFFERENTIABLE inline double built(double x, Built with) { return x; } // error: {has no default constructor}
