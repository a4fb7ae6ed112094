// How each kind of value is named and encoded in a checkpoint. Unlike what travels between ranks, these bytes
// outlive the program: they hold no padding, and are checked as they are read.
#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/io/checkpoint_file.h>
#include <shardgrad/io/number_type.h>
#include <shardgrad/support/codec.h>
#include <shardgrad/support/fields.h>

#include <string>

namespace shardgrad::detail {

/// Each specialisation has `name()`, `size`, `put(out, value, file)` and `take(in, value, file)`. `file` is null
/// inside a sharded value's elements.
template <class T> struct Stored {
  static_assert(sizeof(T) == 0, "shardgrad: a checkpoint holds numbers, enums, standard and sharded containers, "
                                "and aggregates of those");
};

/// Its bytes in memory are its bytes in the file, and any bytes are a value.
template <class T>
concept StoredAsIs = FileNumber<T> && !std::is_same_v<T, bool>;

template <class T> void put_each(Bytes& out, const T* values, std::size_t count, CheckpointWriter* file) {
  if constexpr (StoredAsIs<T>) out.append(values, count * sizeof(T));
  else
    for (std::size_t i = 0; i < count; ++i) Stored<T>::put(out, values[i], file);
}

template <class T> void take_each(Reader& in, T* values, std::size_t count, CheckpointReader* file) {
  if constexpr (StoredAsIs<T>) in.read(values, count * sizeof(T));
  else
    for (std::size_t i = 0; i < count; ++i) Stored<T>::take(in, values[i], file);
}

/// Saturates, so that a product read from a file fails the next check of bounds.
constexpr FixedSize repeated(FixedSize size, std::size_t count) {
  if (!size) return size;
  return count != 0 && *size > SIZE_MAX / count ? SIZE_MAX : *size * count;
}

template <class T>
  requires FileNumber<T> || std::is_enum_v<T>
struct Stored<T> {
  static std::string name() {
    if constexpr (std::is_enum_v<T>) return Stored<std::underlying_type_t<T>>::name();
    else if constexpr (std::is_same_v<T, char>) return "char"; // Whose sign depends on the processor.
    else return number_type<T>.name();
  }
  static constexpr FixedSize size = sizeof(T);
  static void put(Bytes& out, T value, CheckpointWriter*) { out.append(&value, sizeof value); }
  static void take(Reader& in, T& value, CheckpointReader*) {
    if constexpr (std::is_same_v<T, bool>) value = take_flag(in);
    else in.read(&value, sizeof value);
  }
};

template <Complex T> struct Stored<T> {
  using Part = typename T::value_type;
  static std::string name() { return type_name("complex", {Stored<Part>::name()}); }
  static constexpr FixedSize size = sizeof(T);
  static void put(Bytes& out, const T& value, CheckpointWriter*) { out.append(&value, sizeof value); }
  static void take(Reader& in, T& value, CheckpointReader*) { in.read(&value, sizeof value); }
};

template <FixedArray T> struct Stored<T> {
  using Item = std::remove_cvref_t<decltype(std::declval<T&>()[0])>;
  static constexpr std::size_t count = sizeof(T) / sizeof(Item);
  static std::string name() { return type_name("array", {Stored<Item>::name(), std::to_string(count)}); }
  static constexpr FixedSize size = repeated(Stored<Item>::size, count);
  static void put(Bytes& out, const T& items, CheckpointWriter* file) {
    put_each(out, std::data(items), std::size(items), file);
  }
  static void take(Reader& in, T& items, CheckpointReader* file) {
    take_each(in, std::data(items), std::size(items), file);
  }
};

/// A map's entry without the const on its key, so that it can be read into.
template <class T> struct Assignable {
  using Type = T;
};
template <class Key, class Value> struct Assignable<std::pair<const Key, Value>> {
  using Type = std::pair<Key, Value>;
};

template <Insertable T> struct Stored<T> {
  using Item = typename Assignable<typename T::value_type>::Type;
  static std::string name() { return type_name("list", {Stored<Item>::name()}); }
  static constexpr FixedSize size = std::nullopt;
  static void put(Bytes& out, const T& items, CheckpointWriter* file) {
    put_count(out, items.size());
    if constexpr (Contiguous<T>) put_each(out, items.data(), items.size(), file);
    else
      for (const auto& item : items) Stored<Item>::put(out, item, file);
  }
  static void take(Reader& in, T& items, CheckpointReader* file) {
    const std::size_t count = take_length(in, Stored<Item>::size);
    items.clear();
    if constexpr (Contiguous<T>) {
      items.resize(count);
      take_each(in, items.data(), count, file);
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        Item item{};
        Stored<Item>::take(in, item, file);
        items.insert(items.end(), std::move(item));
      }
      if (items.size() != count) throw_repeated_keys();
    }
  }
};

template <Optional T> struct Stored<T> {
  using Item = typename T::value_type;
  static std::string name() { return type_name("optional", {Stored<Item>::name()}); }
  static constexpr FixedSize size = std::nullopt;
  static void put(Bytes& out, const T& value, CheckpointWriter* file) {
    Stored<bool>::put(out, value.has_value(), file);
    if (value) Stored<Item>::put(out, *value, file);
  }
  static void take(Reader& in, T& value, CheckpointReader* file) {
    value.reset();
    if (take_flag(in)) Stored<Item>::take(in, value.emplace(), file);
  }
};

template <class Fields> struct StoredFields;
template <class... Field> struct StoredFields<std::tuple<Field&...>> {
  static std::string name() { return type_name("", {Stored<Field>::name()...}); }
  static constexpr FixedSize size =
      (Stored<Field>::size && ...) ? FixedSize((Stored<Field>::size.value_or(0) + ... + 0)) : std::nullopt;
};

template <Record T> struct Stored<T> : StoredFields<decltype(fields(std::declval<T&>()))> {
  static void put(Bytes& out, const T& value, CheckpointWriter* file) {
    for_each_field(value, [&]<class Field>(const Field& field) { Stored<Field>::put(out, field, file); });
  }
  static void take(Reader& in, T& value, CheckpointReader* file) {
    for_each_field(value, [&]<class Field>(Field& field) { Stored<Field>::take(in, field, file); });
  }
};

template <Container Xs> struct Stored<Xs> {
  using Item = typename Xs::value_type;
  static constexpr bool has_cols = is_instance<Xs, Rows>;
  static std::string name() { return type_name(has_cols ? "rows" : "sharded", {Stored<Item>::name()}); }
  static constexpr FixedSize size = std::nullopt;

  static void put(Bytes& catalogue, const Xs& xs, CheckpointWriter* file) {
    if (!file) throw_nested_sharded();
    const std::size_t width = width_of(xs);
    if (has_cols) put_count(catalogue, width);
    file->put_section(xs.layout(), repeated(Stored<Item>::size, width),
                      [&](std::size_t first, std::size_t count, Bytes& out) {
                        put_each(out, xs.local().data() + first * width, count * width, nullptr);
                      });
  }

  static void take(Reader& catalogue, Xs& xs, CheckpointReader* file) {
    if (!file) throw_nested_sharded();
    const std::size_t width = has_cols ? take_count(catalogue) : 1;
    Storage storage;
    file->take_section(
        repeated(Stored<Item>::size, width), [&](const Layout& layout) { storage = allocate<Item>(layout, width); },
        [&](std::size_t first, std::size_t count, Reader& in) {
          take_each(in, writable<Item>(storage) + first * width, count * width, nullptr);
        });
    if constexpr (has_cols) xs = Xs(storage, writable<Item>(storage), storage.layout.local_size(), width);
    else xs = Xs(storage, writable<Item>(storage), storage.layout.local_size());
  }
};

} // namespace shardgrad::detail
