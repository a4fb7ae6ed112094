// How each kind of value is named and encoded in a checkpoint. Unlike what travels between ranks, these bytes
// outlive the program: they hold no padding, and are checked as they are read.
#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/io/checkpoint_file.h>
#include <shardgrad/io/number_type.h>
#include <shardgrad/io/stored_matrices.h>
#include <shardgrad/support/traversal.h>

#include <string>

namespace shardgrad::detail {

/// Its bytes in memory are its bytes in the file, and any bytes are a value.
template <class T>
concept StoredAsIs = (FileNumber<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T> || Complex<T>;
template <class T>
concept StoredAsItems = (TraitsOf<T>::name != nullptr);

template <FixedArray T> inline constexpr std::size_t array_length = sizeof(T) / sizeof(ItemOf<T>);

template <class T> std::string stored_name() {
  if constexpr (std::is_enum_v<T>) return stored_name<std::underlying_type_t<T>>();
  else if constexpr (std::is_same_v<T, char>) return "char"; // Whose sign depends on the processor.
  else if constexpr (FileNumber<T>) return number_type<T>.name();
  else if constexpr (Complex<T>) return type_name("complex", {stored_name<typename T::value_type>()});
  else if constexpr (StoredInAnotherForm<T>) return stored_name<typename StoredForm<T>::type>();
  else if constexpr (FixedArray<T>)
    return type_name(TraitsOf<T>::name, {stored_name<ItemOf<T>>(), std::to_string(array_length<T>)});
  else if constexpr (StoredAsItems<T>) return type_name(TraitsOf<T>::name, {stored_name<ItemOf<T>>()});
  else if constexpr (Record<T>)
    return with_types<FieldsOf<T>>([]<class... Field>() { return type_name("", {stored_name<Field>()...}); });
  else
    static_assert(sizeof(T) == 0, "shardgrad: a checkpoint holds numbers, enums, standard and sharded containers, "
                                  "Eigen's matrices, and aggregates of those");
}

/// Of `count` values. It saturates, so that a product read from a file fails the next check of bounds.
template <class T> constexpr FixedSize stored_size(std::size_t count = 1) {
  FixedSize size;
  if constexpr (StoredAsIs<T> || FileNumber<T>) size = sizeof(T);
  else if constexpr (StoredInAnotherForm<T>) size = stored_size<typename StoredForm<T>::type>();
  else if constexpr (FixedArray<T>) size = stored_size<ItemOf<T>>(array_length<T>);
  else if constexpr (Record<T> && !StoredAsItems<T>)
    size = with_types<FieldsOf<T>>([]<class... Field>() {
      return (stored_size<Field>() && ...) ? FixedSize((*stored_size<Field>() + ... + 0)) : std::nullopt;
    });
  if (!size) return size;
  return count != 0 && *size > SIZE_MAX / count ? SIZE_MAX : *size * count;
}

// These write and read `count` values. `file` is null inside a sharded value's elements.
template <class T> void put_each(Bytes& out, const T* values, std::size_t count, CheckpointWriter* file);
template <class T> void take_each(Reader& in, T* values, std::size_t count, CheckpointReader* file);

template <class T> void put_value(Bytes& out, const T& value, CheckpointWriter* file) {
  if constexpr (StoredAsIs<T> || FileNumber<T>) {
    out.append(&value, sizeof value);
  } else if constexpr (StoredInAnotherForm<T>) {
    put_value(out, StoredForm<T>::from(value), file);
  } else if constexpr (Container<T>) {
    if (!file) throw_nested_sharded();
    const std::size_t width = width_of(value);
    if (is_instance<T, Rows>) put_value(out, width, file);
    file->put_section(value.layout(), stored_size<ItemOf<T>>(width),
                      [&](std::size_t first, std::size_t count, Bytes& section) {
                        put_each(section, Access::data(value) + first * width, count * width, nullptr);
                      });
  } else if constexpr (StoredAsItems<T>) {
    if constexpr (!FixedArray<T>) put_value(out, TraitsOf<T>::extent(value), file);
    for_each_span([&](const auto* items, std::size_t count) { put_each(out, items, count, file); }, value);
  } else if constexpr (Record<T>) {
    for_each_tied([&](const auto& field) { put_value(out, field, file); }, fields(value));
  }
}

template <class T> void take_value(Reader& in, T& value, CheckpointReader* file) {
  if constexpr (StoredAsIs<T>) {
    in.read(&value, sizeof value);
  } else if constexpr (std::is_same_v<T, bool>) {
    value = take_flag(in);
  } else if constexpr (StoredInAnotherForm<T>) {
    typename StoredForm<T>::type stored;
    take_value(in, stored, file);
    StoredForm<T>::assign(value, std::move(stored));
  } else if constexpr (Container<T>) {
    if (!file) throw_nested_sharded();
    const std::size_t width = is_instance<T, Rows> ? take_count(in) : 1;
    file->take_section(
        stored_size<ItemOf<T>>(width), [&](const Layout& layout) { value = fresh_container<T>(layout, width); },
        [&](std::size_t first, std::size_t count, Reader& section) {
          take_each(section, unshared_data(value) + first * width, count * width, nullptr);
        });
  } else if constexpr (StoredAsItems<T>) {
    auto extent = TraitsOf<T>::extent(value);
    if constexpr (std::is_same_v<decltype(extent), bool>) extent = take_flag(in);
    else if constexpr (!FixedArray<T>) extent = take_length(in, stored_size<ItemOf<T>>());
    TraitsOf<T>::refill(value, extent, [&](auto* items, std::size_t count) { take_each(in, items, count, file); });
    if (TraitsOf<T>::extent(value) != extent) throw_repeated_keys();
  } else if constexpr (Record<T>) {
    for_each_tied([&](auto& field) { take_value(in, field, file); }, fields(value));
  }
}

template <class T> void put_each(Bytes& out, const T* values, std::size_t count, CheckpointWriter* file) {
  if constexpr (StoredAsIs<T>) out.append(values, count * sizeof(T));
  else
    for (std::size_t i = 0; i < count; ++i) put_value(out, values[i], file);
}

template <class T> void take_each(Reader& in, T* values, std::size_t count, CheckpointReader* file) {
  if constexpr (StoredAsIs<T>) in.read(values, count * sizeof(T));
  else
    for (std::size_t i = 0; i < count; ++i) take_value(in, values[i], file);
}

} // namespace shardgrad::detail
