// Code with no derivative, which must run exactly once.
#pragma once

#include "common.h"

#include <atomic>
#include <cassert>
#include <cstdio>
#include <functional>
#include <iomanip>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>

inline std::ostringstream journal;

SG_DIFFERENTIABLE inline double logs(const Vector& x) {
  double total = 0;
  std::string trail;
  for (std::size_t i = 0; i < x.size(); ++i) {
    total += total * x[i] + 1;
    journal << "step " << i << ": " << std::setprecision(4) << total << std::endl;
    trail += x[i] > 0 ? '+' : '-';
  }
  char text[32];
  std::snprintf(text, sizeof text, "%.3f", total);
  journal << trail << text << std::to_string(total);
  return total * trail.find('-');
}

SG_DIFFERENTIABLE inline double looks_up(const Vector& x) {
  const std::map<std::string, double> rates{{"slow", 0.5}, {"fast", 2}};
  std::unordered_map<int, int> counts;
  std::set<int> seen;
  double total = 0;
  for (const double v : x) {
    total += v * v * rates.at(v > 0 ? "fast" : "slow") * ++counts[v > 0];
    if (seen.insert(static_cast<int>(v)).second) total *= v;
  }
  for (const auto& [name, rate] : rates) {
    total += std::sin(total * rate);
    journal << name << counts[0];
  }
  return total;
}

SG_DIFFERENTIABLE inline double draws(const Vector& x) {
  std::mt19937 engine(7);
  std::normal_distribution<double> normal;
  std::vector<int> order{0, 1, 2, 3, 4, 5};
  std::shuffle(order.begin(), order.end(), engine);
  double total = 0;
  for (const int i : order) total = std::sin(total + x[i] * normal(engine));
  total *= x[std::uniform_int_distribution<int>(0, 5)(engine)];
  journal << engine();
  return total;
}

SG_DIFFERENTIABLE inline double uses_objects(const Vector& x, SG_CONST std::mt19937& engine,
                                             SG_CONST const std::function<double(int)>& weight,
                                             SG_CONST std::vector<std::string>& notes) {
  double total = 0;
  for (int i = 0; i < 3; ++i) {
    total += x[i] * weight(i) * (engine() % 5);
    notes.push_back("term " + std::to_string(i));
  }
  return total;
}

SG_DIFFERENTIABLE inline double validates(const Vector& x) {
  assert(!x.empty() && x[0] < 100);
  double total = 0;
  for (const double v : x) {
    if (v > 10) throw std::domain_error("too large");
    total += v * v;
  }
  return total * x.at(2);
}

inline int open_scopes = 0;
struct OpenScope {
  OpenScope() { ++open_scopes; }
  ~OpenScope() { --open_scopes; }
};

SG_DIFFERENTIABLE inline double throws_in_scope(const Vector& x) {
  const OpenScope scope;
  return x.at(5);
}

struct BadRows : std::exception {
  std::vector<int> rows;
  std::unique_ptr<int> code;
  BadRows(std::vector<int>&& rows, std::unique_ptr<int> code) : rows(std::move(rows)), code(std::move(code)) {}
};

SG_DIFFERENTIABLE inline double throws_what_moves(const Vector& x) {
  std::vector<int> rows(x.size(), 1);
  if (x[0] < 0) throw BadRows(std::move(rows), std::make_unique<int>(7));
  return x[0] * x[rows[0]];
}

SG_DIFFERENTIABLE inline double refills(const Vector& x, SG_CONST const Vector& batch,
                                        SG_CONST const std::function<void()>& next_batch) {
  double total = 0;
  for (const double v : x) {
    next_batch();
    total += v * batch[0];
  }
  return total;
}

SG_DIFFERENTIABLE inline double counts_through_a_handle(double x) {
  int count = 0;
  const std::atomic_ref<int> handle(count);
  double total = 0;
  for (int i = 0; i < 3; ++i) {
    handle.fetch_add(1);
    total += x * count;
  }
  return total;
}
