// One call of an entry point: its tape, its arguments' shadows, its result and the result's cotangent.
#pragma once

#include <shardgrad/ad/results.h>
#include <shardgrad/ad/rules.h>
#include <shardgrad/ad/stage.h>
#include <shardgrad/ad/state.h>
#include <shardgrad/data/reshard.h>
#include <shardgrad/exec/context.h>

#include <functional>
#include <optional>

namespace shardgrad::detail {

/// Describes a derivative to `Fingerprint`. Its other members may never have been written.
struct DifferentiableMembers {
  template <HasMembers T> static void add_members(auto& fingerprint, const T& x, std::type_identity<T>) {
    std::apply([&](const auto&... members) { (fingerprint.add(members), ...); }, Members<T>::differentiable(x));
  }
};

[[noreturn]] void throw_invalid_call(const char* message);

template <class R> struct Outcome {
  std::optional<R> result;
  std::span<const double> seeds; // a cotangent for each of its reals, or none
};

/// The primitive that ends an entry point, and so starts its reverse pass.
template <class R> class Deliver {
public:
  static constexpr bool is_differentiable(std::size_t k) { return k == 1; }
  static bool forward(char& outcome, R& result) {
    return as<Outcome<R>>(&outcome)->result.emplace(std::move(result)), true;
  }

  Deliver(char& outcome, const R& /*result*/) : outcome_(as<Outcome<R>>(&outcome)) {}
  void backward(bool /*nothing*/, Sink& sink) const {
    if (outcome_->seeds.empty()) sink.skip_all();
    else sink.add(outcome_->seeds);
  }

private:
  const Outcome<R>* outcome_;
};

/// For a result whose memory is a checkpointed loop's state, which the reverse pass overwrites.
template <class R> struct DeliverCopy : Deliver<R> {
  using Deliver<R>::Deliver;
  static bool forward(char& outcome, const R& result) { return as<Outcome<R>>(&outcome)->result.emplace(result), true; }
};

/// Which kinds of real are within the object itself, and not behind a pointer.
template <class T> constexpr unsigned reals_within() {
  if constexpr (std::is_floating_point_v<T>) return std::is_same_v<T, float> ? floats : doubles;
  else if constexpr (std::is_array_v<T>) return reals_within<std::remove_all_extents_t<T>>();
  else if constexpr (is_std_array<T> || Optional<T>) return reals_within<typename T::value_type>();
  else if constexpr (HasMembers<T>)
    return []<class... M>(std::type_identity<std::tuple<M&...>>) {
      return (0U | ... | reals_within<M>());
    }(std::type_identity<decltype(Members<T>::differentiable(std::declval<T&>()))>());
  else return 0;
}

/// Exposes the storage of each vector within a parameter's gradient. Shards are not replicated, so they stay out.
template <class T> void expose_vectors(Exposures& exposures, int site, T& d) {
  if constexpr (!holds_reals<T>() || std::is_floating_point_v<T> || Container<T>) {
  } else if constexpr (HasMembers<T>) {
    std::apply([&](auto&... members) { (expose_vectors(exposures, site, members), ...); },
               Members<T>::differentiable(d));
  } else {
    const auto items = items_of(d);
    using Item = typename decltype(items)::value_type;
    if constexpr (Vector<T>)
      exposures.add(site, d.data(), items.size_bytes(), reals_within<Item>(), Owner::vector_in_parameter);
    for (const Item& item : items) expose_vectors(exposures, site, const_cast<Item&>(item));
  }
}

/// Whether `place` is within `d`, or within one of its vectors.
template <class T> bool contains(const T& d, const void* place) {
  const auto is_among = [&](const auto* first, std::size_t count) {
    return !std::less<const void*>()(place, first) && std::less<const void*>()(place, first + count);
  };
  if (is_among(std::addressof(d), 1)) return true;
  if constexpr (!holds_reals<T>() || std::is_floating_point_v<T> || Container<T>) {
    return false;
  } else if constexpr (HasMembers<T>) {
    return std::apply([&](const auto&... members) { return (contains(members, place) || ...); },
                      Members<T>::differentiable(d));
  } else {
    const auto items = items_of(d);
    if (is_among(items.data(), items.size())) return true;
    if constexpr (std::is_trivially_copyable_v<typename decltype(items)::value_type>) return false;
    else return std::ranges::any_of(items, [&](const auto& item) { return contains(item, place); });
  }
}

/// The gradient is cleared before the arguments are read, so none may be a part of it, or a view of one.
template <class... D, class... X> void require_apart(const std::tuple<D&...>& gradient, const X&... arguments) {
  [[maybe_unused]] const auto overlaps = [&]<class T>(const T& x) {
    [[maybe_unused]] const void* viewed = nullptr;
    if constexpr (is_span<T>) viewed = x.empty() ? nullptr : x.data();
    else if constexpr (Container<T>) viewed = x.local().empty() ? nullptr : x.local().data();
    else if constexpr (std::is_convertible_v<T, const void*> && std::is_pointer_v<T>) viewed = x;
    return std::apply(
        [&](const auto&... d) { return ((contains(d, address_of(x)) || (viewed && contains(d, viewed))) || ...); },
        gradient);
  };
  if ((overlaps(arguments) || ...)) throw_invalid_call("an argument is part of the gradient that is being written");
}

template <class R> class Call {
public:
  explicit Call(void (*backward)(Tape&)) : backward_(backward) {}

  Tape& tape() { return *tape_; }
  std::byte* place() { return as<std::byte>(&outcome_); }
  template <class T> static std::byte* argument(T& x) { return as<std::byte>(std::addressof(x)); }
  R& result() { return *outcome_.result; }

  /// Makes `d` a zero gradient for `x`, and returns it as the shadow of the parameter at `position`.
  template <class X, class D> std::byte* shadow(int position, const X& x, D& d) {
    shape_like(d, x);
    tape_->exposures.add(position, std::addressof(d), sizeof d, reals_within<D>(), Owner::parameter);
    expose_vectors(tape_->exposures, position, d);
    if constexpr (is_span<X>) return argument(tape_->make<X>(d.data(), d.size()));
    else return argument(d);
  }

  void pull_back_one() {
    constexpr std::array one{1.0};
    count_saved_bytes(tape_->bytes_used());
    run_backward(one);
  }

protected:
  void run_backward(std::span<const double> seeds) {
    // What ran on this rank alone has its reverse pass there too, wherever that is asked for.
    std::optional<BodyScope> alone;
    if (began_in_body_) alone.emplace();
    outcome_.seeds = seeds;
    const std::size_t end = tape_->position();
    tape_->seek(end);
    backward_(*tape_);
    finish_deferred(*tape_);
    tape_->seek(end);
  }

private:
  Tape::Handle tape_ = Tape::acquire();
  Outcome<R> outcome_;
  void (*backward_)(Tape&);
  bool began_in_body_ = in_body();
};

/// Appends the reals of a cotangent, which must have the shape of the result. Its shards may lie elsewhere.
template <class T> void append_seeds(std::vector<double>& seeds, const T& shape, const T& d) {
  if constexpr (std::is_floating_point_v<T>) {
    seeds.push_back(d);
  } else if constexpr (HasMembers<T>) {
    const auto shapes = Members<T>::differentiable(shape), parts = Members<T>::differentiable(d);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (append_seeds(seeds, std::get<I>(shapes), std::get<I>(parts)), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(parts)>>());
  } else if constexpr (holds_reals<T>()) {
    const auto append = [&](const auto& items) {
      if (items.size() != items_of(shape).size())
        throw_invalid_call("a tangent or cotangent does not have the shape of its value");
      for (std::size_t i = 0; i < items.size(); ++i) append_seeds(seeds, items_of(shape)[i], items[i]);
    };
    if constexpr (Container<T>) append(shardgrad::reshard(d, shape.layout()).local());
    else append(items_of(d));
  }
}

template <class R> const R& value_of(const R& result) { return result; }
template <class Value, class Aux> const Value& value_of(const WithAux<Value, Aux>& result) { return result.value; }

template <Container Xs> void own_elements(Xs* xs) { *xs = with_own_elements(*xs); }

/// As `retain`, for elements that own memory, which a copy of their bytes would not keep.
template <class T> void* retain_objects(Tape& tape, void* data, const void* storage, std::size_t count) {
  if (as<Storage>(storage)->owner || !tape.outlives_arguments) return retain(tape, data, storage, count, sizeof(T));
  return tape.make<std::vector<T>>(as<const T>(data), as<const T>(data) + count).data();
}

/// A call whose reverse pass runs later, and any number of times.
template <class R, class Cotangents> class Pullback : public Recording, public Call<R> {
  using Value = std::remove_cvref_t<decltype(value_of(std::declval<R>()))>;

public:
  Cotangents cotangents; // the parameters' shadows, which are zero between runs

  explicit Pullback(void (*backward)(Tape&)) : Call<R>(backward) { this->tape().outlives_arguments = true; }

  /// A copy of an argument, for the reverse pass to read.
  template <class X> const X& keep(const X& x) {
    auto& copy = this->tape().template make<Owned<X>>(owned_copy(x));
    if constexpr (is_span<X>) return this->tape().template make<X>(copy.data(), copy.size());
    else return copy;
  }

  /// The argument for a parameter of type `Param`, or a copy that owns the elements which it only borrows.
  template <class Param, class X> X& owning(X& x) {
    using T = std::remove_const_t<X>;
    if constexpr ((std::is_const_v<X> || !std::is_reference_v<Param>) && (Container<T> || holds_reals<T>())) {
      const auto borrows = [](const auto& xs) { return !Access::storage(xs).owner && !xs.local().empty(); };
      bool borrows_any = false;
      for_each_container(x, [&](const auto& xs) { borrows_any |= borrows(xs); });
      if constexpr (std::is_copy_constructible_v<T>) {
        if (!borrows_any) return x;
        T& copy = this->tape().template make<T>(x);
        for_each_container(copy, [&]<class Xs>(const Xs& xs) {
          if (borrows(xs)) const_cast<Xs&>(xs) = with_own_elements(xs);
        });
        return copy;
      }
    }
    return x;
  }

  void remember_shape() {
    shape_like(shape_, value_of(this->result()));
    count_saved_bytes(this->tape().bytes_used());
  }

  void pull_back(const Value& d_value) {
    std::vector<double> seeds;
    append_seeds(seeds, shape_, d_value);
    if (std::exchange(is_running_, true))
      throw_invalid_call("an earlier pullback of this call threw, so it cannot run again");
    this->run_backward(seeds);
    is_running_ = false;
  }

  template <class D> static D take(D& shadow) {
    D gradient{};
    shape_like(gradient, shadow);
    for_each_real(shadow, std::addressof(gradient), [](auto& from, auto& to) { to = std::exchange(from, 0); });
    return gradient;
  }

private:
  Value shape_{};
  bool is_running_ = false;
};

} // namespace shardgrad::detail
