#pragma once

#include <shardgrad/shardgrad.h>

#include <string>

/// Each rank holds only its own rows. Labels are -1 or 1.
struct Data {
  shardgrad::Rows<double> features;
  shardgrad::Sharded<double> labels;
};

/// The same rows on any number of ranks.
Data generate_data();
/// The last column holds the two classes, and the others are features, which are standardised.
Data read_data(const std::string& path);
