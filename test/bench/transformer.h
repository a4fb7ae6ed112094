// A transformer block in float, on 4 sequences of 64 tokens: width 128, four heads, and a hidden layer of 512.
#pragma once

#include "noise.h"

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace transformer {

namespace sg = shardgrad;
using Vector = std::vector<float>;

struct Parameters {
  Vector query, key, value, mix, expand, expand_bias, shrink;
};

struct Data {
  sg::Rows<float> sequences;
  int tokens, width, heads;
};

// Each row of `weights` gives one output of a token.
inline Vector linear(const Vector& x, const Vector& weights, int tokens) {
  const int inputs = x.size() / tokens, outputs = weights.size() / inputs;
  Vector y(tokens * outputs);
  for (int t = 0; t < tokens; ++t)
    for (int o = 0; o < outputs; ++o) {
      float sum = 0;
      for (int i = 0; i < inputs; ++i) sum += x[t * inputs + i] * weights[o * inputs + i];
      y[t * outputs + o] = sum;
    }
  return y;
}

inline Vector normalised(const Vector& x, int tokens, int width) {
  Vector y(x.size());
  for (int t = 0; t < tokens; ++t) {
    float mean = 0, variance = 0;
    for (int i = 0; i < width; ++i) mean += x[t * width + i];
    mean /= width;
    for (int i = 0; i < width; ++i) variance += (x[t * width + i] - mean) * (x[t * width + i] - mean);
    const float scale = 1 / std::sqrt(variance / width + 1e-5F);
    for (int i = 0; i < width; ++i) y[t * width + i] = (x[t * width + i] - mean) * scale;
  }
  return y;
}

inline Vector attend(const Vector& q, const Vector& k, const Vector& v, const Data& data) {
  const int tokens = data.tokens, width = data.width, part = width / data.heads;
  const float scale = 1 / std::sqrt(static_cast<float>(part));
  Vector y(q.size()), weights(tokens * tokens);
  for (int head = 0; head < data.heads; ++head) {
    for (int t = 0; t < tokens; ++t) {
      float* const row = &weights[t * tokens];
      for (int s = 0; s < tokens; ++s) {
        float score = 0;
        for (int i = 0; i < part; ++i) score += q[t * width + head * part + i] * k[s * width + head * part + i];
        row[s] = scale * score;
      }
      const float top = *std::max_element(row, row + tokens);
      float total = 0;
      for (int s = 0; s < tokens; ++s) total += row[s] = std::exp(row[s] - top);
      for (int s = 0; s < tokens; ++s) row[s] /= total;
    }
    for (int t = 0; t < tokens; ++t)
      for (int s = 0; s < tokens; ++s)
        for (int i = 0; i < part; ++i)
          y[t * width + head * part + i] += weights[t * tokens + s] * v[s * width + head * part + i];
  }
  return y;
}

SG_DIFFERENTIABLE inline float objective(const Parameters& p, SG_CONST const Data& data) {
  const int tokens = data.tokens, width = data.width, hidden = p.expand_bias.size();
  return sg::map_reduce(data.sequences, [&](std::span<const float> sequence) {
    Vector x(sequence.begin(), sequence.end());
    const Vector before = normalised(x, tokens, width);
    const Vector q = linear(before, p.query, tokens), k = linear(before, p.key, tokens);
    const Vector mixed = linear(attend(q, k, linear(before, p.value, tokens), data), p.mix, tokens);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] += mixed[i];

    Vector wide = linear(normalised(x, tokens, width), p.expand, tokens);
    for (int t = 0; t < tokens; ++t)
      for (int i = 0; i < hidden; ++i) {
        const float z = wide[t * hidden + i] + p.expand_bias[i];
        wide[t * hidden + i] = 0.5F * z * (1 + std::tanh(0.7978846F * (z + 0.044715F * z * z * z)));
      }
    const Vector narrow = linear(wide, p.shrink, tokens);
    float loss = 0;
    for (std::size_t i = 0; i < x.size(); ++i) loss += (x[i] + narrow[i]) * (x[i] + narrow[i]);
    return loss / x.size();
  });
}

inline Data make_data(int scale) {
  constexpr int tokens = 64, width = 128;
  const auto fill = [](std::size_t n, std::span<float> row) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = static_cast<float>(noise::uniform(1, n * row.size() + i));
  };
  return {sg::make_rows<float>(4UL * scale, tokens * width, fill), tokens, width, 4};
}

inline Parameters make_theta(const Data& data) {
  const auto draw = [](int stream, std::size_t count) {
    Vector values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(0.1 * noise::uniform(stream, i));
    return values;
  };
  const std::size_t width = data.width, square = width * width;
  return {draw(2, square),     draw(3, square),    draw(4, square),    draw(5, square),
          draw(6, 4 * square), draw(7, 4 * width), draw(8, 4 * square)};
}

} // namespace transformer
