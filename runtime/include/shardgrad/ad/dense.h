// What a generated `f_jacobian` or `f_hessian` runs: a direction for each column, or for each row if those are fewer.
// They go through a wide sweep together, if the tool could write one, and otherwise one at a time.
#pragma once

#include <shardgrad/ad/element_gradients.h>
#include <shardgrad/ad/gradient_check.h>
#include <shardgrad/ad/pullback.h>
#include <shardgrad/data/create.h>

#include <array>
#include <numeric>

namespace shardgrad::detail {

/// Zeros, whose `flatten` has a number for each column. Only the gradient of what holds views can be flattened.
template <class X> Owned<X> zero_direction(const X& x) {
  if constexpr (HoldsViews<X>) {
    Owned<X> zeros;
    shape_gradient(zeros, x);
    return zeros;
  } else {
    return zeros_like(x);
  }
}

/// A value of each of some shapes, all zero but for one number at most.
template <class... X> class UnitVectors {
  using Sizes = std::array<std::size_t, sizeof...(X)>;

public:
  explicit UnitVectors(const X&... shapes)
      : parts_(zero_direction(shapes)...),
        sizes_(std::apply([](const auto&... each) { return Sizes{count_numbers(each)...}; }, parts_)) {}

  std::size_t size() const { return std::accumulate(sizes_.begin(), sizes_.end(), std::size_t{0}); }
  bool has_shards() const {
    return std::apply([](const auto&... each) { return (detail::has_shards(each) || ...); }, parts_);
  }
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
  Sizes sizes_;
  std::size_t last_ = 0;
};

template <class To, class From> void move_value(To& to, From& from) {
  to.value = std::move(from.value);
  if constexpr (requires { to.aux; }) to.aux = std::move(from.aux);
}

/// As `flatten(x)` has them. A gradient lacks the arrays that are data.
template <class X, class D> std::vector<double> numbers_of_gradient(const X& x, const D& gradient) {
  Owned<X> whole = zero_direction(x);
  copy_reals(whole, gradient);
  return flatten(whole);
}

inline Entries allocate_jacobian(shardgrad::Matrix& jacobian, const auto& value, std::size_t columns) {
  jacobian = shardgrad::Matrix(count_numbers(value), columns);
  return {jacobian.data(), columns};
}

/// An element of several numbers has their gradients one after another.
template <Container Xs> Entries allocate_jacobian(Rows<double>& jacobian, const Xs& value, std::size_t columns) {
  std::size_t width = width_of(value);
  if constexpr (!std::is_floating_point_v<ItemOf<Xs>>) {
    const std::size_t elements = value.size();
    width = elements == 0 ? 0 : count_numbers(value) / elements;
    if (map_reduce(value, [&](const auto& element) { return count_numbers(element) != width ? 1 : 0; }) != 0)
      throw_invalid_call("the elements of a result must all have as many numbers, for its Jacobian to have rows");
  }
  jacobian = fresh_container<Rows<double>>(value.layout(), width * columns);
  return {unshared_data(jacobian), columns};
}

/// Of a result or its tangent, one for each of those rows.
template <class J, class Value> std::vector<double> numbers_for_rows(const Value& value) {
  if constexpr (std::is_same_v<J, shardgrad::Matrix>) return flatten(value);
  else return flatten(value.local());
}

/// Calls `run(directions)` for even shares of the directions, until it declines one. Returns whether it took all.
inline bool in_passes(std::size_t total, const auto& run) {
  const std::size_t passes = (total + most_directions - 1) / most_directions;
  for (std::size_t pass = 0; pass < passes; ++pass) {
    Directions directions{pass * total / passes, (pass + 1) * total / passes - pass * total / passes};
    Arena memory;
    run(directions, memory);
    if (directions.is_declined) return false;
  }
  return true;
}

/// Gives number `first + k` of all the parameters a tangent of one in direction k.
template <class... X> void add_unit_tangents(Directions& directions, Arena& memory, const X&... parameters) {
  directions.tangents = {WideShadow(parameters, directions.count, memory)...};
  std::size_t k = -directions.first;
  for (const WideShadow& tangent : directions.tangents)
    for (const Slopes& slopes : tangent.numbers)
      if (k++ < directions.count) slopes.add_one(k - 1);
}

/// Stores the cotangents of each direction of one parameter as a row, `step` after the last.
inline void copy_rows(const Directions& directions, const WideShadow& cotangents, double* rows, std::size_t step) {
  std::array<double, most_directions> column{};
  for (const Slopes& slopes : cotangents.numbers) {
    slopes.copy(0, directions.count, column.data());
    for (std::size_t k = 0; k < directions.count; ++k) rows[(directions.first + k) * step] = column[k];
    ++rows;
  }
}

template <class Result, class Ties, class... X> class Jacobians {
  using Value = decltype(Result::value);
  using Parts = std::array<Entries, sizeof...(X)>;

public:
  /// `jacobians` refers to the fields of `result`, one for each of `parameters`.
  Jacobians(Result& result, Ties jacobians, const X&... parameters)
      : result_(result), jacobians_(jacobians), parameters_(parameters...), inputs_(parameters...),
        has_shards_(inputs_.has_shards()) {}

  /// `jvp` takes the parameters' tangents. `vjp` gives the result of `f_vjp`, and `cotangents` a tuple from the result
  /// of its pullback. The last two take `Directions` and give a `Result`, or are null.
  void fill(const auto& jvp, const auto& vjp, const auto& cotangents, const auto& wide_jvp, const auto& wide_vjp) {
    if constexpr (has_rows_of_reals())
      if (!has_shards_ && inputs_.size() >= fewest_for_pullbacks && fill_by_element(vjp())) return;
    // Only a run can tell how long most results are. One pass costs too little to wait for that.
    const bool is_one_pass = inputs_.size() <= most_directions && !is_short_by_type();
    if (is_one_pass && fill_columns_together(wide_jvp)) return;
    auto first = inputs_.with(0, jvp);
    move_value(result_, first);
    if constexpr (are_matrices) {
      if (const std::size_t rows = count_numbers(result_.value); rows + 1 < inputs_.size()) {
        if (!fill_rows_together(rows, wide_vjp)) fill_rows(rows, vjp(), cotangents);
        return;
      }
    }
    if (is_one_pass || !fill_columns_together(wide_jvp)) fill_columns(std::move(first.d_value), jvp);
  }

private:
  static constexpr bool are_matrices = (std::is_same_v<JacobianOf<Value, X>, shardgrad::Matrix> && ...);

  /// Running an element's adjoint alone costs about as much as this many tangents in tiles.
  static constexpr std::size_t fewest_for_pullbacks = 8;

  static constexpr bool has_rows_of_reals() {
    if constexpr (!Container<Value> || sizeof...(X) == 0 || ((Container<X> || HoldsViews<X>) || ...)) return false;
    else return ArrayOfReals<Value> || ArrayOfReals<ItemOf<Value>>;
  }

  bool is_short_by_type() const {
    return std::is_trivially_copyable_v<Value> && 4 * sizeof(Value) / sizeof(double) < inputs_.size();
  }

  Parts allocate(const Value& value) const {
    Parts parts;
    std::size_t part = 0;
    for_each_tied([&](auto& each) { parts[part] = allocate_jacobian(each, value, inputs_.size_of(part)), ++part; },
                  jacobians_);
    return parts;
  }

  // They are gathered for whole cache lines of the rows.
  void fill_columns(Value first, const auto& jvp) {
    constexpr std::size_t together = 8;
    const Parts parts = allocate(result_.value);
    std::size_t part = 0, k = 0;
    const auto fill_part = [&]<class J>(const J&) {
      const auto [entries, count] = parts[part++];
      for (std::size_t done = 0; done < count; done += together) {
        std::vector<std::vector<double>> columns(std::min(together, count - done));
        for (auto& column : columns)
          column = k++ == 0 ? numbers_for_rows<J>(first) : numbers_for_rows<J>(inputs_.with(k - 1, jvp).d_value);
        for (std::size_t i = 0; i < columns[0].size(); ++i)
          for (std::size_t j = 0; j < columns.size(); ++j) entries[i * count + done + j] = columns[j][i];
      }
    };
    for_each_tied(fill_part, jacobians_);
  }

  void fill_rows(std::size_t rows, const auto& recorded, const auto& cotangents) {
    const Parts parts = allocate(result_.value);
    UnitVectors<Value> outputs(result_.value);
    for (std::size_t i = 0; i < rows; ++i) {
      const auto row = outputs.with(i, [&](const auto& seed) { return recorded.pullback(seed); });
      const Entries* part = parts.data();
      for_each_tied(
          [&](const auto& x, const auto& d) {
            std::ranges::copy(numbers_of_gradient(x, d), part->data + i * part->columns), ++part;
          },
          parameters_, cotangents(row));
    }
  }

  bool fill_by_element(auto recorded) {
    move_value(result_, recorded);
    const Parts parts = allocate(result_.value);
    const std::size_t width = std::get<0>(jacobians_).cols() / std::max<std::size_t>(parts[0].columns, 1);
    if (width == 0 || width * fewest_for_pullbacks > inputs_.size()) return false;
    std::vector<void*> shadows = recorded.recording->cotangents;
    std::erase(shadows, nullptr);
    std::vector<Slopes> columns;
    for_each_tied(
        [&, shadow = shadows.begin()](const auto& x) mutable {
          for_each_slopes(zeros_like(x), *shadow++, 1, [&](const Slopes& each) { columns.push_back(each); });
        },
        parameters_);
    return fill_element_gradients(*recorded.recording->call, result_.value.layout().local_size(), width, columns,
                                  parts);
  }

  static bool fill_columns_together(std::nullptr_t) { return false; }
  bool fill_columns_together(const auto& sweep) {
    Parts parts{};
    const auto run = [&](Directions& directions, Arena& memory) {
      const auto take_columns = [&](const void* result, void* shadow) {
        const Value& value = *as<const Value>(result);
        if (!Container<Value> && has_shards(value)) decline_directions();
        if (directions.first == 0) parts = allocate(value);
        copy_columns(directions, value, shadow, parts);
      };
      directions.at_result = take_columns;
      std::apply([&](const X&... each) { add_unit_tangents(directions, memory, each...); }, parameters_);
      Result pass = sweep(directions);
      move_value(result_, pass);
    };
    return !has_shards_ && inputs_.size() > 1 && in_passes(inputs_.size(), run);
  }

  static void copy_columns(const Directions& directions, const Value& value, void* shadow, const Parts& parts) {
    std::size_t start = 0;
    for (const Entries& part : parts) {
      const std::size_t from = std::max(start, directions.first);
      const std::size_t end = std::min(start + part.columns, directions.first + directions.count);
      std::size_t position = from - start;
      if (from < end)
        for_each_slopes(value, shadow, directions.count, [&](const Slopes& slopes) {
          slopes.copy(from - directions.first, end - from, part.data + position);
          position += part.columns;
        });
      start += part.columns;
    }
  }

  static bool fill_rows_together(std::size_t /*rows*/, std::nullptr_t) { return false; }
  bool fill_rows_together(std::size_t rows, const auto& sweeps) {
    if (has_shards_ || has_shards(result_.value) || rows < 2) return false;
    const Parts parts = allocate(result_.value);
    return in_passes(rows, [&](Directions& directions, Arena& memory) {
      const auto add_seeds = [&](const void* result, void* shadow) {
        for_each_slopes(*as<const Value>(result), shadow, directions.count,
                        [&, k = -directions.first](const Slopes& slopes) mutable {
                          if (k++ < directions.count) slopes.add_one(k - 1);
                        });
      };
      directions.at_result = add_seeds;
      std::apply([&](const X&... each) { directions.cotangents = {WideShadow(each, directions.count, memory)...}; },
                 parameters_);
      sweeps(directions);
      for (std::size_t k = 0; k < parts.size(); ++k)
        copy_rows(directions, directions.cotangents[k], parts[k].data, parts[k].columns);
    });
  }

  Result& result_;
  Ties jacobians_;
  std::tuple<const X&...> parameters_;
  UnitVectors<X...> inputs_;
  bool has_shards_;
};

/// `hvp` takes a tangent for each of `parameters`. `gradients` and `products` tie the `d_` and the `h_` fields.
/// `wide_hvp` takes `Directions` and gives a `Result`, or is null.
template <class Result, class Wide, class... X>
void fill_hessian(Result& result, const auto& hvp, const auto& gradients, const auto& products,
                  [[maybe_unused]] const Wide& wide_hvp, const X&... parameters) {
  UnitVectors<X...> inputs(parameters...);
  const std::size_t n = inputs.size();
  shardgrad::Matrix& hessian = result.hessian = shardgrad::Matrix(n, n);
  const auto take_first_order = [&](auto& from) {
    move_value(result, from);
    for_each_tied([](auto& to, auto& each) { to = std::move(each); }, gradients(result), gradients(from));
  };
  bool is_filled = false;
  if constexpr (!std::is_null_pointer_v<Wide>)
    is_filled = !inputs.has_shards() && n > 1 && in_passes(n, [&](Directions& directions, Arena& memory) {
      add_unit_tangents(directions, memory, parameters...);
      directions.cotangents = {WideShadow(parameters, directions.count, memory)...};
      Result pass = wide_hvp(directions);
      take_first_order(pass);
      double* rows = hessian.data();
      for (const WideShadow& each : directions.cotangents)
        copy_rows(directions, each, std::exchange(rows, rows + each.numbers.size()), n);
    });
  for (std::size_t i = 0; !is_filled && i < std::max<std::size_t>(n, 1); ++i) {
    auto row = inputs.with(i, hvp);
    double* next = hessian.data() + i * n;
    for_each_tied([&](const auto& x, const auto& h) { next = std::ranges::copy(numbers_of_gradient(x, h), next).out; },
                  std::tie(parameters...), products(row));
    if (i == 0) take_first_order(row);
  }
  // Rounding differs between the two halves, and a Cholesky factorisation may check.
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < i; ++j) hessian(i, j) = hessian(j, i) = std::midpoint(hessian(i, j), hessian(j, i));
}

} // namespace shardgrad::detail
