#pragma once

#include <shardgrad/exec/stage.h>
#include <shardgrad/ops/elements.h>

namespace shardgrad {

/// `f` of each element.
template <detail::Sequence Xs, class F> Sharded<detail::BodyResult<Xs, F>> map(const Xs& xs, F f) {
  using U = detail::BodyResult<Xs, F>;
  detail::CollectiveCall call("map");
  const detail::Elements<Xs> elements(call, xs, f);
  const detail::Storage storage = detail::allocate<U>(elements.layout());
  U* const results = detail::writable<U>(storage);
  detail::run_chunks(elements.layout(), {}, [&](const detail::Chunk& chunk, double*) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) results[i] = elements.call(f, i);
  });
  return Sharded<U>(storage, results, elements.layout().local_size());
}

} // namespace shardgrad
