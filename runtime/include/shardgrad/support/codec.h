// Turns values into bytes for another rank of the same program, and back.
#pragma once

#include <shardgrad/support/addresses.h>
#include <shardgrad/support/bytes.h>
#include <shardgrad/support/traversal.h>

namespace shardgrad::detail {

template <class T>
concept Bitwise = (std::is_trivially_copyable_v<T> && !Tuple<T> && !holds_address<T>()) ||
                  (FixedMatrix<T> && std::is_arithmetic_v<ItemOf<T>>);

/// The members of a struct that is not trivially copyable are checked only as it is encoded.
template <class T> constexpr bool is_sendable() {
  if constexpr (std::is_trivially_copyable_v<T>) return !holds_address<T>();
  else if constexpr (Refillable<T>) return is_sendable<ItemOf<T>>();
  else if constexpr (Tuple<T>) return !any_argument<T>([]<class Member>() { return !is_sendable<Member>(); });
  else return Record<T>;
}
template <class T>
concept Sendable = is_sendable<T>();

template <class T> constexpr void require_sendable() {
  static_assert(Sendable<T>,
                "shardgrad: only numbers, standard containers and aggregates of them can cross ranks. A "
                "pointer, span or string_view cannot, even as a member: hold a std::vector or std::string");
}

template <class T> void encode(Bytes& out, const T& value);
template <class T> void decode(Reader& in, T& value);

template <class T> void encode_each(Bytes& out, const T* values, std::size_t count) {
  if constexpr (Bitwise<T>) out.append(values, count * sizeof(T));
  else
    for (std::size_t i = 0; i < count; ++i) encode(out, values[i]);
}

template <class T> void decode_each(Reader& in, T* values, std::size_t count) {
  if constexpr (Bitwise<T>) in.read(values, count * sizeof(T));
  else
    for (std::size_t i = 0; i < count; ++i) decode(in, values[i]);
}

template <class T> T decoded(Reader& in) {
  T value{};
  decode(in, value);
  return value;
}

template <class T> T decoded(const Bytes& bytes) {
  Reader in(bytes.view());
  return decoded<T>(in);
}

template <class T> void encode(Bytes& out, const T& value) {
  require_sendable<T>();
  if constexpr (Bitwise<T>) {
    out.append(&value, sizeof value);
  } else if constexpr (Refillable<T>) {
    if constexpr (Unordered<T>) encode(out, std::pair(value.bucket_count(), value.max_load_factor()));
    if constexpr (!FixedArray<T>) encode(out, shape_of(value));
    for_each_span([&](const auto* items, std::size_t count) { encode_each(out, items, count); }, value);
  } else if constexpr (Record<T>) {
    for_each_tied([&](const auto& field) { encode(out, field); }, fields(value));
  }
}

/// The copy iterates in the original's order. A new item goes in front of its bucket, and a new bucket in front of all,
/// so it takes the same buckets, filled from the last item to the first.
template <class T> void decode_unordered(Reader& in, T& items) {
  const auto [buckets, load] = decoded<std::pair<std::size_t, float>>(in);
  auto list = decoded<std::vector<ItemOf<T>>>(in);
  items = T();
  items.max_load_factor(static_cast<float>(list.size() + 1)); // So that it never grows.
  if (buckets > 1) items.rehash(buckets);
  for (; !list.empty(); list.pop_back()) items.insert(ItemOf<T>(std::move(list.back())));
  items.max_load_factor(load);
}

template <class T> void decode(Reader& in, T& value) {
  if constexpr (Bitwise<T>) {
    in.read(&value, sizeof value);
  } else if constexpr (Unordered<T>) {
    decode_unordered(in, value);
  } else if constexpr (Refillable<T>) {
    auto shape = shape_of(value);
    if constexpr (!FixedArray<T>) decode(in, shape);
    TraitsOf<T>::refill(value, shape, [&](auto* items, std::size_t count) { decode_each(in, items, count); });
  } else if constexpr (Record<T>) {
    for_each_tied([&](auto& field) { decode(in, field); }, fields(value));
  }
}

} // namespace shardgrad::detail
