// Turns values into bytes for another rank of the same program, and back.
#pragma once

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
/// Spans and string views: their bytes are addresses, which mean nothing to another rank.
template <class T>
concept View = is_span<T> || requires(T& text) { text.remove_prefix(std::size_t{}); };
template <class T>
concept Bitwise = std::is_trivially_copyable_v<T> && !Tuple<T> && !std::is_pointer_v<T> && !View<T>;
template <class T>
concept Sendable = Bitwise<T> || Contiguous<T> || Insertable<T> || FixedArray<T> || Optional<T> || Record<T>;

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
  static_assert(Sendable<T>, "shardgrad: only numbers, standard containers and aggregates of them can cross ranks");
  if constexpr (Bitwise<T>) {
    out.append(&value, sizeof value);
  } else if constexpr (FixedArray<T>) {
    encode_each(out, std::data(value), std::size(value));
  } else if constexpr (Contiguous<T>) {
    encode(out, value.size());
    encode_each(out, value.data(), value.size());
  } else if constexpr (Insertable<T>) {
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

template <class T> void decode(Reader& in, T& value) {
  if constexpr (Bitwise<T>) {
    in.read(&value, sizeof value);
  } else if constexpr (FixedArray<T>) {
    decode_each(in, std::data(value), std::size(value));
  } else if constexpr (Contiguous<T>) {
    value.resize(decoded<std::size_t>(in));
    decode_each(in, value.data(), value.size());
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
