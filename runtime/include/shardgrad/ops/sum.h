#pragma once

#include <shardgrad/exec/fold.h>
#include <shardgrad/ops/elements.h>
#include <shardgrad/support/totals.h>

#include <type_traits>

namespace shardgrad {
namespace detail {

template <class U> constexpr void require_summable() {
  static_assert(!std::is_same_v<U, bool>, "shardgrad: a sum of bool would be a bool; return an int to count");
  static_assert(!Label<U>, "shardgrad: strings and enums cannot be summed; pass an identity and an operator");
}

struct AddInto {
  template <class T> void operator()(T& total, const T& term) const { add_into(total, term); }
};

template <class Xs, class F> BodyResult<Xs, F> sum_elements(const char* name, const Xs& xs, F& f) {
  using U = BodyResult<Xs, F>;
  require_summable<U>();
  CollectiveCall call(name);
  const Elements<Xs> elements(call, xs, f);
  if (elements.layout().size() == 0) return empty_sum<U>();
  const auto sum_chunk = [&](const Chunk& chunk) {
    auto total = converted<Total<U>>(elements.call(f, chunk.begin));
    for (std::size_t i = chunk.begin + 1; i < chunk.end; ++i) add_into(total, elements.call(f, i));
    return total;
  };
  if constexpr (std::is_same_v<Total<U>, double>) {
    if (in_body()) return static_cast<U>(sum_chunk(Chunk{0, elements.layout().size(), 0}));
    double total = 0;
    run_chunks(elements.layout(), {&total, 1},
               [&](const Chunk& chunk, double* partial) { *partial += sum_chunk(chunk); });
    return static_cast<U>(total);
  } else {
    return converted<U>(fold_values<Total<U>>(elements.layout(), sum_chunk, AddInto()));
  }
}

} // namespace detail

/// The sum of `f` over the elements, member by member. No elements give U{}.
template <detail::Sequence Xs, class F> detail::BodyResult<Xs, F> map_reduce(const Xs& xs, F f) {
  return detail::sum_elements("map_reduce", xs, f);
}

template <detail::Sequence Xs> detail::ElementValue<Xs> sum(const Xs& xs) {
  detail::CopyElement copy;
  return detail::sum_elements("sum", xs, copy);
}

/// `zero`, plus all that `f(total, elements...)` adds into `total`.
template <detail::Sequence Xs, class U, class F> U accumulate(const Xs& xs, U zero, F f) {
  using Total = detail::Total<U>;
  detail::CollectiveCall call("accumulate");
  const detail::Elements<Xs> elements(call.compare("zero", zero), xs, f);
  if (elements.layout().size() == 0) return zero;

  U blank = zero;
  std::size_t leaves = 0;
  bool has_float = false;
  const auto clear = [&]<class Leaf>([[maybe_unused]] Leaf& leaf) {
    if constexpr (std::is_arithmetic_v<Leaf>) leaf = Leaf{};
    has_float = has_float || std::is_same_v<Leaf, float>;
    ++leaves;
  };
  detail::for_each_leaf(clear, blank);
  // Floats move into the wider total before they lose precision, yet seldom enough to cost little.
  const std::size_t run = has_float ? 256 + leaves : elements.layout().size();

  const auto add_chunk = [&](const detail::Chunk& chunk) {
    auto total = detail::converted<Total>(blank);
    for (std::size_t i = chunk.begin; i < chunk.end;) {
      U partial = blank;
      for (const std::size_t end = chunk.end - i < run ? chunk.end : i + run; i < end; ++i)
        elements.call(f, i, partial);
      detail::add_into(total, partial);
    }
    return total;
  };
  auto total = detail::fold_values<Total>(elements.layout(), add_chunk, detail::AddInto());
  detail::add_into(total, zero);
  return detail::converted<U>(total);
}

} // namespace shardgrad
