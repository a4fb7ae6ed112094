// An unused result of a rule names a variable, which a branch of push_back then declares and a later call assigns.
// RUN: rm -rf %t && %shardgrad %s -o %t -- %include
// RUN: %cxx %include -fsyntax-only %t/scopes.sg.cpp
#include <shardgrad/shardgrad.h>

#include <vector>

namespace sg = shardgrad;

SG_DIFFERENTIABLE inline double grown(double rate, const sg::Sharded<double>& w,
                                      SG_CONST const sg::Sharded<double>& start, int steps) {
  std::vector<sg::Sharded<double>> states{start};
  SG_CHECKPOINT()
  for (int step = 0; step < steps; ++step) {
    states.push_back(sg::map(w, [&](double each) { return each * rate; }));
    states.push_back(sg::reshard(states.back(), w.layout()));
  }
  return sg::sum(states.back());
}
