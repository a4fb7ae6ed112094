// How each kind of collection holds its items. With the records of fields.h, this is all that the runtime knows about
// taking a value apart: to support another type, give it traits and a row in `traits_for`.
#pragma once

#include <shardgrad/support/fields.h>
#include <shardgrad/support/matrix_traits.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace shardgrad::detail {

template <class T>
concept Vector = is_instance<T, std::vector>;
/// One of glm's vectors or quaternions, or a matrix as its columns. The aligned ones may have padding.
template <class T>
concept Components = requires(T& x, typename T::length_type i) {
  typename T::type;
  T::length(), x[i];
  requires alignof(T) == alignof(typename T::value_type);
};
/// `T()` may be the identity.
template <Components T> T zero_components() {
  T zero{};
  for (typename T::length_type i = 0; i < T::length(); ++i) zero[i] *= 0;
  return zero;
}
template <class T>
concept FixedArray = is_std_array<T> || std::is_bounded_array_v<T> || Components<T>;
template <class T>
concept Optional = is_instance<T, std::optional>;
// These are recognised by their members, so that their headers need not be parsed.
template <class T>
concept Variant = requires(const T& value) { value.valueless_by_exception(); };
template <class T>
concept Unordered = requires(const T& items) { items.bucket_count(); };
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept Insertable = requires(T& items, typename T::value_type item) { items.insert(items.end(), item); };

namespace traits {

template <class T> struct Array : Defaults {
  using Item = std::remove_cvref_t<decltype(std::declval<T&>()[0])>;
  static constexpr const char* name = "array";
  static constexpr bool is_numeric = true;
  static std::size_t extent([[maybe_unused]] const T& x) {
    if constexpr (Components<T>) return sizeof(T) / sizeof(Item);
    else return std::size(x);
  }
  static auto first(auto& x) {
    // An index of &x[0] would leave the member that it points to.
    if constexpr (Components<T>) return reinterpret_cast<decltype(&x[0])>(&x);
    else return std::data(x);
  }
  static void refill(T& x, std::size_t count, auto fill) { fill(first(x), count); }
};

template <class T> struct Viewing : Defaults {
  using Item = typename T::value_type;
  static constexpr bool is_numeric = is_span<T>, is_indirect = is_span<T>;
  static std::size_t extent(const T& x) { return static_cast<std::size_t>(x.size()); }
  static auto first(auto& x) { return x.data(); }
};

template <class T> struct Resizable : Viewing<T> {
  static constexpr const char* name = Insertable<T> ? "list" : nullptr;
  static constexpr bool is_numeric = Vector<T>, is_indirect = Vector<T>;
  static void refill(T& x, std::size_t count, auto fill) {
    x.resize(count);
    fill(x.data(), count);
  }
};

template <class T> struct Iterable : Defaults {
  static std::size_t extent(const T& x) {
    std::size_t count = 0;
    for ([[maybe_unused]] const auto& item : x) ++count;
    return count;
  }
  static auto first(auto& x) {
    using std::begin;
    return begin(x);
  }
};

/// A map's entry without the const on its key, so that it can be filled in.
template <class Key, class Value> std::pair<Key, Value>* assignable(std::pair<const Key, Value>*);
template <class Item> Item* assignable(Item*);

template <class T> struct Inserting : Iterable<T> {
  using Item = std::remove_pointer_t<decltype(traits::assignable(std::declval<typename T::value_type*>()))>;
  static constexpr const char* name = "list";
  static std::size_t extent(const T& x) { return x.size(); }
  static void refill(T& x, std::size_t count, auto fill) {
    for (x.clear(); count > 0; --count) {
      Item item{};
      fill(std::addressof(item), 1);
      x.insert(x.end(), std::move(item));
    }
  }
};

template <class T> struct Maybe : Defaults {
  using Item = std::remove_cvref_t<decltype(*std::declval<const T&>())>;
  static constexpr const char* name = Optional<T> ? "optional" : nullptr;
  static constexpr bool is_numeric = Optional<T>;
  static bool extent(const T& x) { return x.has_value(); }
  static auto first(auto& x) { return x.has_value() ? std::addressof(*x) : nullptr; }
  static void refill(Optional auto& x, bool has_value, auto fill) {
    x.reset();
    if (has_value) fill(std::addressof(x.emplace()), 1);
  }
};

template <class T> struct Pointer : Defaults {
  static constexpr bool is_shared = true;
  static bool extent(const T& x) { return first(x) != nullptr; }
  static auto first(const T& x) {
    if constexpr (is_instance<T, std::reference_wrapper>) return std::addressof(x.get());
    else return x.get();
  }
};

struct Alternatives : Defaults {
  static std::size_t extent(const auto& x) { return x.index(); }
  static void each(auto& x, auto& use) {
    if (!x.valueless_by_exception()) visit(use, x);
  }
};

struct FilePath : Defaults {
  static std::size_t extent(const auto& x) { return x.native().size(); }
  static auto first(const auto& x) { return x.native().data(); }
};

/// The first row that fits describes a type.
template <class T> auto traits_for([[maybe_unused]] const T& x) {
  constexpr bool has_size = requires { x.size(); };
  constexpr bool has_data = has_size && requires { static_cast<const typename T::value_type*>(x.data()); };
  constexpr bool iterates = requires { sizeof(typename T::value_type), x.begin() != x.end(); };
  if constexpr (FixedArray<T>) return Array<T>();
  else if constexpr (DenseValue<T>) return Dense<T>();
  else if constexpr (MatrixView<T>) return Strided<T>();
  else if constexpr (SparseMatrix<T>) return Sparse<T>();
  else if constexpr (requires { x.has_value(), std::addressof(*x); }) return Maybe<T>();
  else if constexpr (Variant<T>) return Alternatives();
  else if constexpr (requires { x.operator->(), x.get(), sizeof(typename T::element_type); }) return Pointer<T>();
  else if constexpr (is_instance<T, std::reference_wrapper>) return Pointer<T>();
  else if constexpr (requires { x.has_root_path(), x.native(); }) return FilePath();
  else if constexpr (requires { x.valuePtr(), typename T::InnerIterator(x, x.outerSize()); })
    return SparseCoefficients<T>();
  else if constexpr (requires { x.innerStride(), x.coeff(x.rows(), x.cols()); }) return Coefficients();
  else if constexpr (has_data && requires(T& items) { items.resize(std::size_t{}); }) return Resizable<T>();
  else if constexpr (iterates && has_size && Insertable<T>) return Inserting<T>();
  else if constexpr (has_data && iterates) return Viewing<T>();
  else if constexpr (iterates && (has_size || requires { x.before_begin(); })) return Iterable<T>();
  else if constexpr (requires { x.cshift(1); }) return Iterable<T>(); // std::valarray
  else return Defaults();
}

} // namespace traits

/// The sharded containers specialise it.
template <class T> struct CollectionTraits : traits::Defaults {};
template <class T>
  requires(std::is_class_v<T> || std::is_array_v<T>) && requires { sizeof(T); }
struct CollectionTraits<T> : decltype(traits::traits_for<T>(std::declval<const T&>())) {};

template <class T> using TraitsOf = CollectionTraits<std::remove_cv_t<T>>;
template <class T> using ItemOf = typename TraitsOf<T>::Item;

template <class T>
concept Collection = requires(const T& x) { TraitsOf<T>::extent(x); };
template <class T>
concept Contiguous = requires(const T& x) { requires std::is_pointer_v<decltype(TraitsOf<T>::first(x))>; };
template <class T>
concept InRuns = requires(const T& x) { TraitsOf<T>::runs(x); };

template <Collection T> auto shape_of(const T& x) {
  if constexpr (requires { TraitsOf<T>::shape(x); }) return TraitsOf<T>::shape(x);
  else return TraitsOf<T>::extent(x);
}

template <class T>
concept Refillable = requires(T& x, void (*fill)(void*, std::size_t)) { TraitsOf<T>::refill(x, shape_of(x), fill); };

/// The array that an indirect collection points to, with any gaps.
template <class T> const ItemOf<T>* origin_of(const T& x) {
  if constexpr (InRuns<T>) return TraitsOf<T>::origin(x);
  else return TraitsOf<T>::first(x);
}

/// It owns one array of items on the heap.
template <class T>
concept OwnsArray = TraitsOf<T>::is_indirect && !TraitsOf<T>::is_sharded && !View<T>;

template <OwnsArray T> std::span<const ItemOf<T>> array_of(const T& x) {
  if constexpr (InRuns<T>) return {origin_of(x), TraitsOf<T>::storage_size(x)};
  else return {origin_of(x), TraitsOf<T>::extent(x)};
}

} // namespace shardgrad::detail
