// A name has an effect only as a whole, and only in the library that gives it one.
// RUN: not %shardgrad %s -o %t -- %include -fopenmp 2>&1 | %expect %s
#include <shardgrad/shardgrad.h>

#include <atomic>
#include <random>

namespace sg = shardgrad;

void lock(int& door);
void unlock_door(int& door);
struct mutex {
  int door;
  void lock();
};

SG_DIFFERENTIABLE inline double own_locks(const sg::Sharded<double>& xs) {
  int door = 0;
  mutex own{};
  std::atomic<int> visits;
  return sg::map_reduce(xs, [&](double x) { // note: {called from here} note: {called from here} note: {called from here}
    lock(door); // error: {a body may not change what it captures}
    unlock_door(door); // error: {a body may not change what it captures}
    own.lock(); // error: {a body may not change what it captures}
    ++visits;
    return x;
  });
}

// The class is discard_block_engine, which is no lock.
SG_DIFFERENTIABLE inline double shared_engine(const sg::Sharded<double>& xs) {
  std::ranlux24 engine;
  return sg::map_reduce(xs, [&](double x) { // note: {called from here}
    return x * engine(); // error: {a body may not change what it captures}
  });
}

inline double omp_weight(int k) { return k + 1; }

SG_DIFFERENTIABLE inline double own_prefix(double x) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int k = 0; k < 4; ++k) total += x * omp_weight(k);
  return total;
}
