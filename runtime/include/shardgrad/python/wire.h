// Between C++ values and the plain Python values that the `shardgrad` package has checked, or will dress up.
//
// Arrays cross through the buffer protocol and never through NumPy's C interface, so any NumPy suits any pybind11.
#pragma once

#include <pybind11/pybind11.h>

#include <shardgrad/data/create.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace shardgrad::detail::python {

namespace py = pybind11;
using Wire = py::handle;

/// Generated code specialises it for the user's structs.
template <class T> struct Fields;

/// What the spans among a call's arguments point to, where Python has no such memory.
using Backing = std::vector<std::shared_ptr<void>>;

template <class T>
concept String = is_instance<T, std::basic_string> || is_instance<T, std::basic_string_view>;

/// Whether a run of these has the layout of a NumPy array.
template <class T> constexpr bool is_dense() {
  if constexpr (is_std_array<T>) return std::tuple_size_v<T> > 0 && is_dense<ItemOf<T>>();
  else if constexpr (FixedArray<T>) return is_dense<ItemOf<T>>();
  else return std::is_arithmetic_v<T> || Complex<T>;
}

template <class T> T read(Wire wire, Backing& backing);
template <class T> py::object write(const T& x);

/// The array's own memory, which lives as long as the call's arguments do.
template <class T> std::span<T> view(Wire wire) {
  const py::buffer_info array = py::reinterpret_borrow<py::buffer>(wire).request();
  return {static_cast<T*>(array.ptr), static_cast<std::size_t>(array.size * array.itemsize) / sizeof(T)};
}

template <class T> T read_number(Wire wire) {
  // pybind11 takes the character types for text.
  using Wide = std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>;
  return static_cast<T>(py::cast<std::conditional_t<std::is_floating_point_v<T>, double, Wide>>(wire));
}

template <class T> void read_into(T& x, Wire wire, Backing& backing) {
  if constexpr (!FixedArray<T>) x = read<T>(wire, backing);
  else if constexpr (is_dense<ItemOf<T>>()) std::ranges::copy(view<std::byte>(wire), reinterpret_cast<std::byte*>(&x));
  else
    for (auto item = std::begin(x); const Wire each : wire) read_into(*item++, each, backing);
}

template <class T> T read_items(Wire wire, Backing& backing) {
  using Item = ItemOf<T>;
  if constexpr (is_dense<Item>()) {
    const std::span<const Item> items = view<const Item>(wire);
    return T(items.begin(), items.end());
  } else {
    T items;
    for (const Wire each : wire) items.insert(items.end(), read<Item>(each, backing));
    return items;
  }
}

template <class T> T read_span(Wire wire, Backing& backing) {
  using Item = typename T::value_type;
  if constexpr (is_dense<Item>()) {
    return T(view<Item>(wire));
  } else {
    const auto items = std::make_shared<std::vector<Item>>(read<std::vector<Item>>(wire, backing));
    backing.push_back(items);
    return T(*items);
  }
}

/// Collective, so it lets other Python threads run while it waits.
template <class T> T read_container(Wire wire, Backing& backing) {
  using Item = typename T::value_type;
  const auto mine = read_span<std::span<const Item>>(wire, backing);
  if constexpr (is_instance<T, Rows>) {
    const auto cols = py::cast<std::size_t>(py::tuple(wire.attr("shape"))[1]);
    const py::gil_scoped_release unlocked;
    return borrow(mine, cols);
  } else {
    const py::gil_scoped_release unlocked;
    return borrow(mine);
  }
}

/// Braces fix the order, which every rank must share.
template <class T> T read_tuple(Wire wire, [[maybe_unused]] Backing& backing) {
  [[maybe_unused]] const auto members = py::reinterpret_borrow<py::tuple>(wire);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return T{read<std::remove_const_t<std::tuple_element_t<I, T>>>(members[I], backing)...};
  }(std::make_index_sequence<std::tuple_size_v<T>>());
}

template <class T> T read(Wire wire, [[maybe_unused]] Backing& backing) {
  if constexpr (std::is_arithmetic_v<T>) return read_number<T>(wire);
  else if constexpr (std::is_enum_v<T>) return static_cast<T>(read_number<std::underlying_type_t<T>>(wire));
  else if constexpr (String<T>) return T(py::cast<std::string_view>(wire));
  else if constexpr (Map<T> && !DescribedBy<T, Fields>) return read_items<T>(wire.attr("items")(), backing);
  else if constexpr (Insertable<T> && !DescribedBy<T, Fields>) return read_items<T>(wire, backing);
  else if constexpr (is_span<T>) return read_span<T>(wire, backing);
  else if constexpr (Container<T>) return read_container<T>(wire, backing);
  else if constexpr (Tuple<T>) return read_tuple<T>(wire, backing);
  else if constexpr (Optional<T>) return wire.is_none() ? T() : T(read<typename T::value_type>(wire, backing));
  else if constexpr (Complex<T>)
    return T(read_number<double>(wire.attr("real")), read_number<double>(wire.attr("imag")));
  else {
    T x = T();
    if constexpr (FixedArray<T>) read_into(x, wire, backing);
    else
      Fields<T>::each(x, [&](const char* name, auto& field) {
        if (wire.contains(name)) read_into(field, wire[name], backing);
      });
    return x;
  }
}

template <class T> py::object write_items(const T& items) {
  if constexpr (is_dense<ItemOf<T>>() && Contiguous<T>) {
    const auto* const bytes = reinterpret_cast<const char*>(TraitsOf<T>::first(items));
    return py::bytearray(bytes, TraitsOf<T>::extent(items) * sizeof(ItemOf<T>));
  } else if constexpr (is_dense<ItemOf<T>>()) {
    return write_items(std::vector<std::conditional_t<std::is_same_v<ItemOf<T>, bool>, char, ItemOf<T>>>(
        std::begin(items), std::end(items)));
  } else {
    py::list list;
    for_each_item([&](const auto& item) { list.append(write(item)); }, items);
    return list;
  }
}

template <class T> py::object write(const T& x) {
  const auto write_all = [](const auto&... parts) -> py::object { return py::make_tuple(write(parts)...); };
  if constexpr (std::is_floating_point_v<T>) return py::float_(static_cast<double>(x));
  else if constexpr (std::is_integral_v<T>) return py::int_(+x);
  else if constexpr (std::is_enum_v<T>) return write(static_cast<std::underlying_type_t<T>>(x));
  else if constexpr (String<T>) return py::bytes(x.data(), x.size());
  else if constexpr (is_instance<T, Rows>) return write_all(x.local(), x.layout().local_size(), x.cols());
  else if constexpr (Tuple<T>) return std::apply(write_all, x);
  else if constexpr (Optional<T>) return x ? write_all(*x) : write_all();
  else if constexpr (Complex<T>) return write_all(x.real(), x.imag());
  else if constexpr (Collection<T> && !DescribedBy<T, Fields>) return write_items(x);
  else if constexpr (std::is_invocable_v<T, Wire>) return py::cpp_function(x);
  else {
    py::list fields;
    Fields<T>::each(x, [&](const char*, const auto& field) { fields.append(write(field)); });
    return fields;
  }
}

} // namespace shardgrad::detail::python
