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

} // namespace shardgrad
