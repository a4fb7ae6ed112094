#pragma once

#include <shardgrad/exec/stage.h>
#include <shardgrad/ops/elements.h>

namespace shardgrad {

/// `f` of each element.
template <detail::Sequence Xs, class F> Sharded<detail::BodyResult<Xs, F>> map(const Xs& xs, F f) {
  using U = detail::BodyResult<Xs, F>;
  detail::CollectiveCall call("map");
  const detail::Elements<Xs> elements(call, xs, f);
  auto mapped = detail::fresh_container<Sharded<U>>(elements.layout());
  U* const results = detail::unshared_data(mapped);
  detail::run_chunks(elements.layout(), {}, [&](const detail::Chunk& chunk, double*) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) results[i] = elements.call(f, i);
  });
  return mapped;
}

/// `f(out, elements...)` fills a row for each element. `out` starts as zeros.
template <detail::Sequence Xs, class F> Rows<double> map_rows(const Xs& xs, std::size_t cols, F f) {
  detail::CollectiveCall call("map_rows");
  const detail::Elements<Xs> elements(call.compare("cols", cols), xs, f);
  auto rows = detail::fresh_container<Rows<double>>(elements.layout(), cols);
  double* const values = detail::unshared_data(rows);
  detail::run_chunks(elements.layout(), {}, [&](const detail::Chunk& chunk, double*) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      std::span<double> row(values + i * cols, cols);
      for (double& value : row) value = 0;
      elements.call(f, i, row);
    }
  });
  return rows;
}

} // namespace shardgrad
