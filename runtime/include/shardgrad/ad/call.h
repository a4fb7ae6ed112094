// One call of an entry point: its tape, its arguments' shadows, its result and the result's cotangent.
// Generated code repeats these steps for every entry point, so each is compiled once for a type, and never inlined.
#pragma once

#include <shardgrad/ad/held_views.h>
#include <shardgrad/ad/rules.h>
#include <shardgrad/ad/stage.h>

#include <optional>

// For a generated function that only calls those steps, and so gains nothing from slower optimisations.
#if defined(__OPTIMIZE__) && !defined(__clang__)
#define SG_WRAPPER __attribute__((optimize("O1")))
#else
#define SG_WRAPPER
#endif

namespace shardgrad::detail {

/// Describes a derivative to `Fingerprint`. Its other members may never have been written.
template <class T> struct DifferentiableMembers;
template <HasMembers T> struct DifferentiableMembers<T> {
  static void each(const T& x, auto visit) {
    for_each_active_part([&](const auto& member) { visit("", member); }, x);
  }
};

template <class R> struct Outcome {
  std::optional<R> result;
  const std::span<const double>* seeds = nullptr; // a cotangent for each of its reals, or none
};

/// The primitive that ends an entry point, and so starts its reverse sweep.
template <class R> class Deliver {
public:
  static constexpr bool is_differentiable(std::size_t k) { return k == 1; }
  static bool forward(char& outcome, R& result) {
    return as<Outcome<R>>(&outcome)->result.emplace(std::move(result)), true;
  }

  Deliver(char& outcome, const R& /*result*/) : outcome_(as<Outcome<R>>(&outcome)) {}
  void backward(bool /*nothing*/, Sink& sink) const {
    if (outcome_->seeds->empty()) sink.skip_all();
    else sink.add(*outcome_->seeds);
  }

private:
  const Outcome<R>* outcome_;
};

/// For a result whose memory is a checkpointed loop's state, which the reverse sweep overwrites.
template <class R> struct DeliverCopy : Deliver<R> {
  using Deliver<R>::Deliver;
  static bool forward(char& outcome, const R& result) { return as<Outcome<R>>(&outcome)->result.emplace(result), true; }
};

/// Which kinds of real are within the object itself, and not behind a pointer.
template <class T> constexpr unsigned reals_within() {
  if constexpr (std::is_floating_point_v<T>) return std::is_same_v<T, float> ? floats : doubles;
  else if constexpr (TraitsOf<T>::is_numeric && !TraitsOf<T>::is_indirect) return reals_within<ItemOf<T>>();
  else if constexpr (HasMembers<T>)
    return []<class... M>(std::type_identity<std::tuple<M&...>>) {
      return (0U | ... | reals_within<std::remove_const_t<M>>());
    }(std::type_identity<decltype(Members<T>::differentiable(std::declval<T&>()))>());
  else return 0;
}

/// Lists the storage of each vector or matrix and each node of a map within a parameter's gradient. Shards are not
/// replicated, so they stay out.
template <class T> void reduce_storage(auto& shadows, int site, const T& d) {
  if constexpr (OwnsArray<T> && holds_reals<T>())
    shadows.add(site, address(origin_of(d)), array_of(d).size_bytes(), reals_within<ItemOf<T>>(),
                Owner::storage_in_parameter);
  if constexpr (MatrixView<T>) {
    using Item = ItemOf<T>;
    shadows.add(site, address(d.data()), TraitsOf<T>::extent(d) * sizeof(Item), reals_within<Item>(),
                Owner::storage_in_parameter);
  } else if constexpr (MapOfReals<T>) {
    for (const auto entry : entries_in_order(d)) {
      // A body may reach the value from the start of its node, which is all that an iterator holds.
      static_assert(sizeof entry == sizeof(void*));
      void* const node = load<void*>(&entry);
      shadows.add(site, node, static_cast<std::size_t>(bytes_between(node, std::addressof(*entry) + 1)),
                  reals_within<std::pair<typename T::key_type, typename T::mapped_type>>(),
                  Owner::storage_in_parameter);
      reduce_storage(shadows, site, entry->first);
      reduce_storage(shadows, site, entry->second);
    }
  } else if constexpr (!Container<T>) {
    for_each_parameter_part([&](const auto& part) { reduce_storage(shadows, site, part); }, d);
  }
}

inline bool is_within(const void* place, const void* first, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(place) - reinterpret_cast<std::uintptr_t>(first) < bytes;
}

/// Whether `place` is within `d`, or within one of its vectors or maps.
template <class T> bool contains(const T& d, const void* place) {
  bool found = is_within(place, std::addressof(d), sizeof d);
  if constexpr (OwnsArray<T> && has_gradient<T>()) {
    found |= is_within(place, origin_of(d), array_of(d).size_bytes());
    if (std::is_trivially_copyable_v<ItemOf<T>>) return found;
  }
  if constexpr (!Container<T>) for_each_parameter_part([&](const auto& part) { found |= contains(part, place); }, d);
  return found;
}

/// The elements that an argument refers to, or else the argument itself.
template <class T> const void* viewed_by(const T& x) {
  if constexpr (Container<T>) return TraitsOf<T>::extent(x) == 0 ? nullptr : Access::place(x);
  else if constexpr (View<T>) return TraitsOf<T>::extent(x) == 0 ? nullptr : origin_of(x);
  else if constexpr (std::is_pointer_v<T> && std::is_convertible_v<T, const void*>) return x;
  else return address_of(x);
}

/// A gradient is cleared before the arguments are read, so none may be a part of it, or a view of one.
template <class D, class... X> void require_apart(const D& d, const X&... arguments) {
  const auto views_part = [&](const auto& x) { return contains(d, viewed_by(x)); };
  if (((contains(d, address_of(arguments)) || views_part(arguments) || any_view(arguments, views_part)) || ...))
    throw_invalid_call("an argument is part of the gradient that is being written");
}

/// A copy of `x` that owns its reals, and lasts as long as the tape.
template <class X> Owned<X>& owner_on(Tape& tape, const X& x) {
  if constexpr (HoldsViews<X>) return tape.make<Owned<X>>(owned_reals(x));
  else return tape.make<Owned<X>>(owned_copy(x));
}

/// `owner`, which has the shape of `x`, or what stands for it as an `X`.
template <class X> X& passed_for([[maybe_unused]] Tape& tape, [[maybe_unused]] const X& x, Owned<X>& owner) {
  if constexpr (View<X>) {
    return tape.make<X>(Owning<X>::view(owner));
  } else if constexpr (HoldsViews<X>) {
    X& copy = tape.make<X>(x);
    stand_in(copy, owner);
    return copy;
  } else {
    return owner;
  }
}

/// For a forward sweep, which takes a reference wherever it can name the user's type.
struct Argument {
  void* place;

  operator void*() const { return place; }
  template <class T> operator T&() const { return *static_cast<T*>(place); }
};

/// The reals within the keys of gradients. A reverse sweep may add to them, and is then undone.
class KeyReals {
public:
  template <class D> void note(const D& d) {
    for_each_key_real([this]<class Real>(Real& key) { keys_.push_back({&key, key, std::is_same_v<Real, float>}); }, d);
  }
  void restore() const {
    for (const Key& key : keys_)
      key.is_float ? store(key.place, static_cast<float>(key.value)) : store(key.place, key.value);
  }

private:
  struct Key {
    void* place;
    double value;
    bool is_float;
  };

  std::vector<Key> keys_;
};

/// Makes `d` a zero gradient for `x`, and is its shadow in a call that has no tape.
template <class X, class D> class ShadowFor {
public:
  ShadowFor(const X& x, D& d) : passed_(shaped(x, d)) { keys_.note(d); }
  ShadowFor(const ShadowFor&) = delete;
  ShadowFor& operator=(const ShadowFor&) = delete;
  ~ShadowFor() { keys_.restore(); }

  Argument argument() { return {address_of(passed_)}; }

private:
  using Passed = std::conditional_t<View<X>, X, D&>;

  static Passed shaped(const X& x, D& d) {
    shape_gradient(d, x);
    if constexpr (View<X>) return Owning<X>::view(d);
    else return d;
  }

  Passed passed_;
  KeyReals keys_;
};

using ReverseSweep = void (*)(Tape&);

/// What does not depend on the type of the result.
class CallBase {
public:
  CallBase(const CallBase&) = delete;
  CallBase& operator=(const CallBase&) = delete;

  Tape& tape() { return *tape_; }
  template <class T> static Argument argument(T& x) { return {as<void>(std::addressof(x))}; }

  /// Generated code walks a view in step with its shadow, which is a plain matrix. So it gets a copy of one with gaps.
  template <class X> const X& without_gaps(const X& x) {
    return has_gaps(x) || any_view(x, [](const auto& view) { return has_gaps(view); }) ? copy_on_tape(x) : x;
  }

  /// Makes `d` a zero gradient for `x`, and returns it as the shadow of the parameter at `position`.
  template <class X, class D> [[gnu::noinline]] Argument shadow(int position, const X& x, D& d);

  /// Runs the reverse sweep of a scalar, with a cotangent of 1.
  void pull_back_one();
  /// `seeds` has a cotangent for each of this rank's reals of the result, or none.
  void run_reverse_sweep(std::span<const double> seeds);

protected:
  explicit CallBase(ReverseSweep sweep);
  ~CallBase();

  template <class X> X& copy_on_tape(const X& x) { return passed_for(*tape_, x, owner_on(*tape_, x)); }

  std::span<const double> seeds_;

private:
  struct StandIn {
    const void *shadow, *owner;
    void (*hand_back)(const void* shadow, const void* owner);
  };

  KeyReals keys_;
  std::vector<StandIn> stand_ins_;
  Tape::Handle tape_;
  ReverseSweep sweep_;
  bool began_in_body_;
};

template <class X, class D> Argument CallBase::shadow(int position, const X& x, D& d) {
  shape_gradient(d, x);
  keys_.note(d);
  const auto reduce = [&]<class T>(T& shadow) {
    tape_->reduced.add(position, std::addressof(shadow), sizeof shadow, reals_within<T>(), Owner::parameter);
    reduce_storage(tape_->reduced, position, shadow);
  };
  X& passed = passed_for(*tape_, x, d);
  if constexpr (HoldsViews<X>) {
    reduce(passed);
    stand_ins_.push_back({std::addressof(passed), std::addressof(d), [](const void* shadow, const void* owner) {
                            hand_back(*as<const X>(shadow), *as<const D>(owner));
                          }});
  } else {
    reduce(d);
  }
  return argument(passed);
}

template <class R> class Call : public CallBase {
public:
  explicit Call(ReverseSweep sweep) : CallBase(sweep) {}

  void* place() { return &outcome_; }
  R& result() { return *outcome_.result; }

private:
  Outcome<R> outcome_{{}, &seeds_};
};

/// Appends the reals of a cotangent, which must have the shape of the result. Its shards may lie elsewhere.
template <class T> void append_seeds(std::vector<double>& seeds, const T& shape, const T& d) {
  const auto append_parts = [&](const T& aligned) {
    if constexpr (TraitsOf<T>::is_numeric)
      if (!have_same_shape(aligned, shape)) throw_other_shape();
    if constexpr (ArrayOfReals<T>)
      for_each_span([&](const auto* reals, std::size_t count) { seeds.insert(seeds.end(), reals, reals + count); },
                    aligned);
    else for_each_active_part([&](const auto&... parts) { append_seeds(seeds, parts...); }, shape, aligned);
  };
  if constexpr (std::is_floating_point_v<T>) seeds.push_back(d);
  else if constexpr (Container<T> && holds_reals<T>()) append_parts(shardgrad::reshard(d, shape.layout()));
  else if constexpr (holds_reals<T>()) append_parts(d);
}

template <Container Xs> void own_elements(Xs* xs) { *xs = with_own_elements(*xs); }

/// As `retain`, for elements that own memory, which a copy of their bytes would not keep.
template <class T> void* retain_objects(Tape& tape, void* data, const void* storage, std::size_t count) {
  if (as<Storage>(storage)->owner || !tape.outlives_arguments) return retain(tape, data, storage, count, sizeof(T));
  return tape.make<std::vector<T>>(as<const T>(data), as<const T>(data) + count).data();
}

} // namespace shardgrad::detail
