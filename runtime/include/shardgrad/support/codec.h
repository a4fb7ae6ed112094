// Turns values into bytes for another rank of the same program, and back.
#pragma once

#include <shardgrad/support/addresses.h>
#include <shardgrad/support/bytes.h>
#include <shardgrad/support/fields.h>

namespace shardgrad::detail {

/// Vectors and strings.
template <class T>
concept Contiguous = requires(T& items) {
  items.data();
  items.resize(std::size_t{});
};
/// Any other standard container that owns its elements.
template <class T>
concept Insertable = requires(T& items, typename T::value_type item) { items.insert(items.end(), item); };
template <class T>
concept Bitwise = std::is_trivially_copyable_v<T> && !Tuple<T> && !holds_address<T>();

/// The members of a struct that is not trivially copyable are checked only as it is encoded.
template <class T> constexpr bool is_sendable() {
  if constexpr (std::is_trivially_copyable_v<T>) return !holds_address<T>();
  else if constexpr (std::is_array_v<T>) return is_sendable<std::remove_extent_t<T>>();
  else if constexpr (Contiguous<T> || Insertable<T> || FixedArray<T> || Optional<T>)
    return is_sendable<typename T::value_type>();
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
  } else if constexpr (FixedArray<T>) {
    encode_each(out, std::data(value), std::size(value));
  } else if constexpr (Contiguous<T>) {
    encode(out, value.size());
    encode_each(out, value.data(), value.size());
  } else if constexpr (Insertable<T>) {
    if constexpr (Unordered<T>) encode(out, std::pair(value.bucket_count(), value.max_load_factor()));
    encode(out, value.size());
    for (const typename T::value_type& item : value) encode(out, item);
  } else if constexpr (Optional<T>) {
    encode(out, value.has_value());
    if (value) encode(out, *value);
  } else if constexpr (Record<T>) {
    for_each_field(value, [&](const auto& member) { encode(out, member); });
  }
}

template <class T> void decode_items(Reader& in, T& items) {
  items.clear();
  for (auto count = decoded<std::size_t>(in); count > 0; --count) {
    if constexpr (requires { typename T::mapped_type; }) {
      auto key = decoded<typename T::key_type>(in);
      items.emplace(std::move(key), decoded<typename T::mapped_type>(in));
    } else {
      items.insert(items.end(), decoded<typename T::value_type>(in));
    }
  }
}

/// The copy iterates in the original's order. A new item goes in front of its bucket, and a new bucket in front of all,
/// so it takes the same buckets, filled from the last item to the first.
template <class T> void decode_unordered(Reader& in, T& items) {
  const auto [buckets, load] = decoded<std::pair<std::size_t, float>>(in);
  const auto count = decoded<std::size_t>(in);
  items = T();
  items.max_load_factor(static_cast<float>(count + 1)); // So that it never grows.
  if (buckets > 1) items.rehash(buckets);
  const auto insert_all = [&]<class Item>(std::vector<Item> list) {
    for (std::size_t i = 0; i < count; ++i) list.push_back(decoded<Item>(in));
    for (; !list.empty(); list.pop_back()) items.insert(Item(std::move(list.back())));
  };
  if constexpr (requires { typename T::mapped_type; })
    insert_all(std::vector<std::pair<typename T::key_type, typename T::mapped_type>>());
  else insert_all(std::vector<typename T::key_type>());
  items.max_load_factor(load);
}

template <class T> void decode(Reader& in, T& value) {
  if constexpr (Bitwise<T>) {
    in.read(&value, sizeof value);
  } else if constexpr (FixedArray<T>) {
    decode_each(in, std::data(value), std::size(value));
  } else if constexpr (Contiguous<T>) {
    value.resize(decoded<std::size_t>(in));
    decode_each(in, value.data(), value.size());
  } else if constexpr (Unordered<T>) {
    decode_unordered(in, value);
  } else if constexpr (Insertable<T>) {
    decode_items(in, value);
  } else if constexpr (Optional<T>) {
    value.reset();
    if (decoded<bool>(in)) decode(in, value.emplace());
  } else if constexpr (Record<T>) {
    for_each_field(value, [&](auto& member) { decode(in, member); });
  }
}

} // namespace shardgrad::detail
