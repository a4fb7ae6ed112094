// What the primitive for a custom rule gives, if the function writes to its arguments.
#pragma once

#include <shardgrad/ops/markers.h>

#include <optional>
#include <tuple>

namespace shardgrad::detail {

template <class... T> std::tuple<std::optional<T>...> optionals_of(std::tuple<T...>*);

/// `Values` is a tuple of the differentiable arguments that it wrote, and then its result. `Data` has the other ones.
template <class Values, class Data>
using Outputs = WithAux<Values, decltype(detail::optionals_of(static_cast<Data*>(nullptr)))>;

} // namespace shardgrad::detail
