// A classifier of 2,000 signals of 256 samples, in float: 8 filters of 9 taps, a rectifier, mean pooling and a logit.
#pragma once

#include "../draws.h"

#include <algorithm>

namespace convolution {

struct Parameters {
  std::vector<float> filters, bias, readout;
};

struct Data {
  sg::Rows<float> signals;
  sg::Sharded<int> labels;
};

SG_DIFFERENTIABLE SG_WITH(hvp) inline float objective(const Parameters& p, SG_CONST const Data& data) {
  const int channels = p.bias.size();
  const int taps = p.filters.size() / channels;
  const float total = sg::map_reduce(sg::zip(data.signals, data.labels), [&](std::span<const float> x, int label) {
    const int positions = x.size() - taps + 1;
    float logit = 0;
    for (int c = 0; c < channels; ++c) {
      float pooled = 0;
      for (int t = 0; t < positions; ++t) {
        float response = p.bias[c];
        for (int k = 0; k < taps; ++k) response += p.filters[c * taps + k] * x[t + k];
        pooled += std::max(response, 0.0f);
      }
      logit += p.readout[c] * pooled / positions;
    }
    return std::log(1 + std::exp(logit)) - label * logit;
  });
  return total / data.signals.size();
}

inline Data make_data(int scale) {
  const std::size_t count = 2000 * scale;
  return {uniform_rows<float>(1, count, 256, -1, 1),
          sg::map(sg::range(count), [](std::size_t i) { return i % 3 == 0 ? 1 : 0; })};
}

inline Parameters make_theta(const Data&) {
  return {uniform_vector<float>(2, 8 * 9, -1, 1), uniform_vector<float>(3, 8, -0.2, 0.2),
          uniform_vector<float>(4, 8, -1, 1)};
}

} // namespace convolution
