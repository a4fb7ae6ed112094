// Tables whose last column is to be predicted from the others. Each rank holds only its own rows, and generated rows
// are the same on any number of ranks.
#pragma once

#include <shardgrad/shardgrad.h>

#include <string>
#include <vector>

struct Regression {
  std::vector<std::string> names;
  shardgrad::Rows<double> features;
  shardgrad::Sharded<double> targets;
};

struct Classification {
  shardgrad::Rows<double> features;
  /// From 0 to `class_count - 1`.
  shardgrad::Sharded<int> classes;
  std::size_t class_count;
};

/// Draws from the standard normal distribution. Each `stream` of a `seed` is independent of the others.
std::vector<double> normal_values(std::size_t count, std::uint64_t seed, std::uint64_t stream);
shardgrad::Rows<double> normal_rows(std::size_t rows, std::size_t cols);

/// The coefficient of feature j, counting from 1, is cos(j), and the noise has a deviation of 0.5.
Regression generate_regression(std::size_t rows, std::size_t cols);

/// These refuse a file with no rows, with too few columns or with an infinite cell.
Regression read_regression(const std::string& path);
Classification read_classification(const std::string& path);
shardgrad::Table read_table(const std::string& path);
shardgrad::Rows<double> finite_rows(const shardgrad::Table& table, const std::vector<std::string>& names,
                                    const std::string& path);
