// Hashes what two equal values have in common: their numbers and text, but no padding and no addresses.
#pragma once

#include <shardgrad/exec/layout.h>
#include <shardgrad/support/addresses.h>
#include <shardgrad/support/function_ref.h>
#include <shardgrad/support/hash.h>
#include <shardgrad/support/traversal.h>

#include <limits>
#include <memory>

namespace shardgrad::detail {

void add_layout(Hash& hash, const Layout& layout);
/// Reads a long array on all of the rank's threads.
void add_array(Hash& hash, const void* bytes, std::size_t size);

/// The objects that references and smart pointers have led to, so that each is hashed once and a cycle ends.
class Referents {
public:
  Referents();
  Referents(const Referents&) = delete;
  Referents& operator=(const Referents&) = delete;
  ~Referents();

  /// `kind` tells an object from its first member. A chain that would exhaust the stack is cut short.
  std::uint64_t fingerprint(const void* object, const void* kind, FunctionRef<std::uint64_t()> compute);

private:
  struct Known;
  std::unique_ptr<Known> known_;
};

/// Whether equal values of this type are equal in all their bytes.
template <class T> constexpr bool is_all_value() {
  if constexpr (FixedArray<T>) {
    return sizeof(T) >= sizeof(ItemOf<T>) && is_all_value<ItemOf<T>>();
  } else if constexpr (Complex<T>) {
    return is_all_value<typename T::value_type>();
  } else {
#ifdef __SIZEOF_INT128__
    if (std::is_same_v<T, __int128_t> || std::is_same_v<T, __uint128_t>) return true;
#endif
    return (std::is_arithmetic_v<T> && !std::is_same_v<T, long double>) || std::is_enum_v<T>;
  }
}

/// Stands for the arrays of a container of fixed capacity, whose unused part may hold anything.
template <class T, auto... public_arrays> struct UsedItems {
  const T& container;
};

/// Without a description, only the members of a plain struct are found.
template <class T> struct NoFields;

/// Generated code's `Fields` describes each class in the arguments. A class that it leaves out does not count, and nor
/// does what a raw pointer leads to.
template <template <class> class Fields> class Fingerprint {
public:
  explicit Fingerprint(Referents& referents) : referents_(referents) {}

  std::uint64_t value() const { return hash_.value(); }

  template <class T> void add([[maybe_unused]] const T& x) {
    if constexpr (std::is_volatile_v<T>) {
    } else if constexpr (is_all_value<T>() && sizeof(T) <= sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      __builtin_memcpy(&word, &x, sizeof x);
      hash_.add(word);
    } else if constexpr (is_all_value<T>()) {
      hash_.add_bytes(&x, sizeof x);
    } else if constexpr (std::is_same_v<T, long double>) {
      hash_.add_bytes(&x, std::numeric_limits<T>::digits == 64 ? 10 : sizeof x); // The rest of x87's is padding.
    } else if constexpr (DescribedBy<T, Fields>) {
      Fields<T>::each(x, [&](const char* /*name*/, const auto& member) { add(member); });
    } else if constexpr (std::is_same_v<T, Layout>) {
      add_layout(hash_, x);
    } else if constexpr (requires { add_layout(hash_, x.layout()), x.local(); }) {
      add_layout(hash_, x.layout()); // The elements differ between ranks.
      if constexpr (requires { x.cols(); }) add(x.cols());
    } else if constexpr (Collection<T>) {
      add_items(x);
    } else if constexpr (std::is_class_v<T> && requires { sizeof(T); }) {
      add_fields(x);
    }
  }

  void add(MatrixShape shape) { add(std::array{shape.rows, shape.cols}); }

  template <class T, auto... arrays> void add(const UsedItems<T, arrays...>& used) {
    const T& x = used.container;
    std::size_t count = 0;
    if constexpr (requires(decltype(x.begin()) item) { *item, ++item, item != x.end(); }) {
      for (auto item = x.begin(); item != x.end(); ++item, ++count) add(*item);
      if (sizeof...(arrays) == 1) return;
    } else if constexpr (requires { std::size_t(x.size()); }) {
      count = std::size_t(x.size());
      if constexpr (sizeof...(arrays) == 0 && requires { sizeof(x[count]); })
        for (std::size_t i = 0; i < count; ++i) add(x[i]);
    }
    (add_first(x.*arrays, count), ...);
  }

private:
  template <class T> void add_referent(const T& x) {
    static constexpr char kind = 0;
    hash_.add(referents_.fingerprint(std::addressof(x), &kind, [&] { return apart(x); }));
  }

  template <class T> void add_fields([[maybe_unused]] const T& x) {
    constexpr bool is_undescribed = std::is_same_v<Fields<T>, NoFields<T>>;
    if constexpr (Tuple<T> || Complex<T> || requires { requires is_undescribed && PlainStruct<T>; })
      for_each_tied([&](const auto& field) { add(field); }, fields(x));
    else if constexpr (is_undescribed && std::has_unique_object_representations_v<T>)
      if constexpr (is_provably_address_free<T>) hash_.add_bytes(std::addressof(x), sizeof x);
  }

  template <class T> void add_items(const T& items) {
    add(shape_of(items));
    if constexpr (TraitsOf<T>::is_shared) {
      for_each_item([&](const auto& item) { add_referent(item); }, items);
    } else if constexpr (requires { requires Contiguous<T> && (is_all_value<ItemOf<T>>()); }) {
      add_array(hash_, TraitsOf<T>::first(items), TraitsOf<T>::extent(items) * sizeof(ItemOf<T>));
    } else if constexpr (Unordered<T>) {
      std::uint64_t in_any_order = 0;
      for_each_item([&](const auto& item) { in_any_order += apart(item); }, items);
      add(in_any_order);
    } else {
      for_each_item([&](const auto& item) { add(item); }, items);
    }
  }

  template <class T> void add_first(const T& array, std::size_t count) {
    for (std::size_t i = 0; i < count && i < std::size(array); ++i) add(array[i]);
  }

  template <class T> std::uint64_t apart(const T& x) {
    Fingerprint part(referents_);
    part.add(x);
    return part.value();
  }

  Hash hash_;
  Referents& referents_;
};

template <template <class> class Fields = NoFields, class T> std::uint64_t fingerprint_of(const T& value) {
  Referents referents;
  Fingerprint<Fields> fingerprint(referents);
  fingerprint.add(value);
  return fingerprint.value();
}

} // namespace shardgrad::detail
