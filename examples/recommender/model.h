#pragma once

#include <shardgrad/shardgrad.h>

#include <span>

namespace sg = shardgrad;

using Row = std::span<const double>;

inline double predict(Row user, Row item) {
  double rating = 0;
  for (std::size_t k = 0; k < user.size(); ++k) rating += user[k] * item[k];
  return rating;
}

/// Its parameters are the rows that were looked up for each rating, so its gradient is no larger than the batch.
SG_DIFFERENTIABLE inline double squared_error(const sg::Rows<double>& users, const sg::Rows<double>& items,
                                              SG_CONST const sg::Sharded<double>& ratings) {
  return sg::map_reduce(sg::zip(users, items, ratings), [](Row user, Row item, double rating) {
    const double error = predict(user, item) - rating;
    return error * error;
  });
}
