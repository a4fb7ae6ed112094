// What a generated `f_jacobian` or `f_hessian` runs: a product for each column, or for each row if those are fewer.
#pragma once

#include <shardgrad/ad/gradient_check.h>
#include <shardgrad/ad/results.h>
#include <shardgrad/data/create.h>
#include <shardgrad/ops/vectors.h>

#include <array>
#include <numeric>

namespace shardgrad::detail {

/// A value of each of some shapes, all zero but for one number at most.
template <class... X> class UnitVectors {
public:
  explicit UnitVectors(const X&... shapes) : parts_(zeros_like(shapes)...), sizes_{count_numbers(shapes)...} {}

  std::size_t size() const { return std::accumulate(sizes_.begin(), sizes_.end(), std::size_t{0}); }
  std::size_t size_of(std::size_t part) const { return sizes_[part]; }

  /// Gives `f` those in which number `k` of them all is one. Past the last, none is.
  auto with(std::size_t k, const auto& f) {
    std::size_t part = 0, first = 0;
    const auto set = [&](auto& value) {
      std::vector<double> numbers(sizes_[part++]);
      if (k - first < numbers.size()) numbers[k - first] = 1;
      if (k - first < numbers.size() || last_ - first < numbers.size()) unflatten(numbers, value);
      first += numbers.size();
    };
    for_each_tied(set, std::apply([](auto&... each) { return std::tie(each...); }, parts_));
    last_ = k;
    return std::apply(f, std::as_const(parts_));
  }

private:
  std::tuple<Owned<X>...> parts_;
  std::array<std::size_t, sizeof...(X)> sizes_;
  std::size_t last_ = 0;
};

template <class To, class From> void move_value(To& to, From& from) {
  to.value = std::move(from.value);
  if constexpr (requires { to.aux; }) to.aux = std::move(from.aux);
}

inline void fill_columns(shardgrad::Matrix& jacobian, const auto& value, std::size_t count, const auto& next_column) {
  jacobian = shardgrad::Matrix(count_numbers(value), count);
  for (std::size_t j = 0; j < count; ++j) {
    const std::vector<double> column = flatten(next_column());
    for (std::size_t i = 0; i < column.size(); ++i) jacobian(i, j) = column[i];
  }
}

/// An element of several numbers has their gradients one after another.
template <Container Xs>
void fill_columns(Rows<double>& jacobian, const Xs& value, std::size_t count, const auto& next_column) {
  std::size_t width = width_of(value);
  if constexpr (!std::is_floating_point_v<ItemOf<Xs>>) {
    const std::size_t elements = value.size();
    width = elements == 0 ? 0 : count_numbers(value) / elements;
    if (map_reduce(value, [&](const auto& element) { return count_numbers(element) != width ? 1 : 0; }) != 0)
      throw_invalid_call("the elements of a result must all have as many numbers, for its Jacobian to have rows");
  }
  jacobian = fresh_container<Rows<double>>(value.layout(), width * count);
  // Columns are gathered for whole cache lines of the rows.
  constexpr std::size_t together = 8;
  std::array<Xs, together> columns;
  double* const entries = unshared_data(jacobian);
  for (std::size_t first = 0; first < count; first += together) {
    const std::size_t group = std::min(together, count - first);
    std::array<std::vector<double>, together> converted;
    std::array<const double*, together> numbers{};
    for (std::size_t j = 0; j < group; ++j) {
      columns[j] = next_column();
      if constexpr (std::is_same_v<ItemOf<Xs>, double>) numbers[j] = columns[j].local().data();
      else append_numbers(converted[j], columns[j].local()), numbers[j] = converted[j].data();
    }
    for (std::size_t i = 0, end = value.layout().local_size() * width; i < end; ++i)
      for (std::size_t j = 0; j < group; ++j) entries[i * count + first + j] = numbers[j][i];
  }
}

/// `jacobians` refers to the fields of `result`, one for each of `parameters`. `jvp` takes their tangents. `vjp` gives
/// the result of `f_vjp`, and `cotangents` a tuple from the result of its pullback.
template <class Result, class... J, class... X>
void fill_jacobians(Result& result, std::tuple<J&...> jacobians, const auto& jvp, const auto& vjp,
                    const auto& cotangents, const X&... parameters) {
  UnitVectors<X...> inputs(parameters...);
  auto first = inputs.with(0, jvp);
  move_value(result, first);
  std::size_t part = 0;

  if constexpr ((std::is_same_v<J, shardgrad::Matrix> && ...)) {
    if (const std::size_t rows = count_numbers(result.value); rows + 1 < inputs.size()) {
      UnitVectors<decltype(result.value)> outputs(result.value);
      for_each_tied([&](shardgrad::Matrix& jacobian) { jacobian = shardgrad::Matrix(rows, inputs.size_of(part++)); },
                    jacobians);
      const auto recorded = vjp();
      for (std::size_t i = 0; i < rows; ++i) {
        const auto row = outputs.with(i, [&](const auto& seed) { return recorded.pullback(seed); });
        for_each_tied([&](shardgrad::Matrix& jacobian,
                          const auto& d) { std::ranges::copy(flatten(d), jacobian.data() + i * jacobian.cols()); },
                      jacobians, cotangents(row));
      }
      return;
    }
  }
  std::size_t k = 0;
  const auto next_column = [&] { return k++ == 0 ? std::move(first.d_value) : inputs.with(k - 1, jvp).d_value; };
  for_each_tied([&](auto& jacobian) { fill_columns(jacobian, result.value, inputs.size_of(part++), next_column); },
                jacobians);
}

/// `hvp` takes a tangent for each of `parameters`. `gradients` and `products` tie the `d_` and the `h_` fields.
template <class Result, class... X>
void fill_hessian(Result& result, const auto& hvp, const auto& gradients, const auto& products,
                  const X&... parameters) {
  UnitVectors<X...> inputs(parameters...);
  const std::size_t n = inputs.size();
  shardgrad::Matrix& hessian = result.hessian = shardgrad::Matrix(n, n);
  for (std::size_t i = 0; i < std::max<std::size_t>(n, 1); ++i) {
    auto row = inputs.with(i, hvp);
    double* next = hessian.data() + i * n;
    for_each_tied([&](const auto& part) { next = std::ranges::copy(flatten(part), next).out; }, products(row));
    if (i > 0) continue;
    move_value(result, row);
    for_each_tied([](auto& to, auto& from) { to = std::move(from); }, gradients(result), gradients(row));
  }
  // Rounding differs between the two halves, and a Cholesky factorisation may check.
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < i; ++j) hessian(i, j) = hessian(j, i) = std::midpoint(hessian(i, j), hessian(j, i));
}

} // namespace shardgrad::detail
