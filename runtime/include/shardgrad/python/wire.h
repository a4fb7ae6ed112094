// Between C++ values and the plain Python values that the `shardgrad` package has checked, or will dress up.
//
// Arrays cross through the buffer protocol and never through NumPy's C interface, so any NumPy suits any pybind11.
#pragma once

#include <pybind11/pybind11.h>

#include <shardgrad/data/create.h>

#include <algorithm>
#include <cstring>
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

/// Whether a run of these is one NumPy array.
template <class T> constexpr bool is_dense() {
  if constexpr (is_std_array<T>) return std::tuple_size_v<T> > 0 && is_dense<ItemOf<T>>();
  else if constexpr (FixedArray<T> || FixedMatrix<T>) return is_dense<ItemOf<T>>();
  else return std::is_arithmetic_v<T> || Complex<T>;
}

/// Whether C++ lays it out as NumPy does. A matrix may have another order, and need more alignment.
template <class T> constexpr bool is_in_place() {
  if constexpr (FixedArray<T>) return is_dense<T>() && is_in_place<ItemOf<T>>();
  else return is_dense<T>() && !FixedMatrix<T>;
}

/// Visits the numbers of a dense value in NumPy's order.
template <class T, class F> void for_each_number(T& x, const F& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (FixedMatrix<Plain>) for_each_by_rows(x, visit);
  else if constexpr (Collection<Plain>) for_each_item([&](auto& item) { for_each_number(item, visit); }, x);
  else visit(x);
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

template <class T> void read_numbers(T& x, Wire wire) {
  const std::byte* next = view<std::byte>(wire).data();
  for_each_number(x, [&](auto& number) {
    std::memcpy(&number, next, sizeof number);
    next += sizeof number;
  });
}

template <class T> void read_into(T& x, Wire wire, Backing& backing) {
  if constexpr (!FixedArray<T> && !FixedMatrix<T>) x = read<T>(wire, backing);
  else if constexpr (is_dense<ItemOf<T>>()) read_numbers(x, wire);
  else
    for (auto item = std::begin(x); const Wire each : wire) read_into(*item++, each, backing);
}

template <class T> T read_items(Wire wire, Backing& backing) {
  using Item = ItemOf<T>;
  if constexpr (is_in_place<Item>()) {
    const std::span<const Item> items = view<const Item>(wire);
    return T(items.begin(), items.end());
  } else if constexpr (is_dense<Item>()) {
    T items(py::len(wire));
    read_numbers(items, wire);
    return items;
  } else {
    T items;
    for (const Wire each : wire) items.insert(items.end(), read<Item>(each, backing));
    return items;
  }
}

template <class T> T read_span(Wire wire, Backing& backing) {
  using Item = typename T::value_type;
  if constexpr (is_in_place<Item>()) {
    return T(view<Item>(wire));
  } else {
    const auto items = std::make_shared<std::vector<Item>>(read<std::vector<Item>>(wire, backing));
    backing.push_back(items);
    return T(*items);
  }
}

/// Of a matrix whose size is not fixed. Python has put the array in its storage order.
template <class T> MatrixShape read_shape(Wire wire) {
  if constexpr (!has_one_dimension<T>) {
    const py::tuple shape = wire.attr("shape");
    return {py::cast<std::size_t>(shape[0]), py::cast<std::size_t>(shape[1])};
  } else {
    return T::ColsAtCompileTime == 1 ? MatrixShape{py::len(wire), 1} : MatrixShape{1, py::len(wire)};
  }
}

template <class T> T read_matrix(Wire wire) {
  T x;
  TraitsOf<T>::refill(x, read_shape<T>(wire),
                      [&](auto* entries, std::size_t) { std::ranges::copy(view<ItemOf<T>>(wire), entries); });
  return x;
}

/// It views the array itself, unless that may lack the order or the alignment.
template <class T> T read_matrix_view(Wire wire, Backing& backing) {
  using Plain = Owned<T>;
  const ItemOf<T>* const entries = view<ItemOf<T>>(wire).data();
  if constexpr (!FixedMatrix<Plain>)
    if (reinterpret_cast<std::uintptr_t>(entries) % 16 == 0) return Owning<T>::over(entries, read_shape<Plain>(wire));
  const auto copy = std::make_shared<Plain>(read<Plain>(wire, backing));
  backing.push_back(copy);
  return Owning<T>::view(*copy);
}

/// From one of SciPy's, which Python has compressed in the same direction.
template <class T> T read_sparse(Wire wire, Backing& backing) {
  using Indices = std::vector<typename T::StorageIndex>;
  const auto indices = [&](const char* name) {
    const py::object array =
        wire.attr(name).attr("astype")("int" + std::to_string(8 * sizeof(typename T::StorageIndex)));
    return read<Indices>(array, backing);
  };
  const auto [rows, cols] = read<std::pair<std::size_t, std::size_t>>(py::tuple(wire.attr("shape")), backing);
  const py::object values = wire.attr("data");
  T x;
  TraitsOf<T>::refill(x, {{rows, cols}, indices("indptr"), indices("indices")}, [&](auto* entries, std::size_t count) {
    std::copy_n(view<ItemOf<T>>(values).data(), count, entries);
  });
  return x;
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
  else if constexpr (DenseMatrix<T> && !FixedMatrix<T>) return read_matrix<T>(wire);
  else if constexpr (MatrixView<T>) return read_matrix_view<T>(wire, backing);
  else if constexpr (SparseMatrix<T>) return read_sparse<T>(wire, backing);
  else if constexpr (Container<T>) return read_container<T>(wire, backing);
  else if constexpr (Tuple<T>) return read_tuple<T>(wire, backing);
  else if constexpr (Optional<T>) return wire.is_none() ? T() : T(read<typename T::value_type>(wire, backing));
  else if constexpr (Complex<T>)
    return T(read_number<double>(wire.attr("real")), read_number<double>(wire.attr("imag")));
  else {
    T x = T();
    if constexpr (FixedArray<T> || FixedMatrix<T>) read_into(x, wire, backing);
    else
      Fields<T>::each(x, [&](const char* name, auto& field) {
        if (wire.contains(name)) read_into(field, wire[name], backing);
      });
    return x;
  }
}

template <class T> py::object write_numbers(const T& x) {
  std::string bytes;
  for_each_number(x, [&](const auto& number) { bytes.append(reinterpret_cast<const char*>(&number), sizeof number); });
  return py::bytearray(bytes.data(), bytes.size());
}

template <class T> py::object write_items(const T& items) {
  if constexpr (FixedMatrix<T> || (is_dense<ItemOf<T>>() && !is_in_place<ItemOf<T>>())) {
    return write_numbers(items);
  } else if constexpr (is_dense<ItemOf<T>>() && Contiguous<T>) {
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
  else if constexpr (MatrixView<T>) return write(owned_copy(x));
  else if constexpr (DenseMatrix<T> && !FixedMatrix<T>) return py::make_tuple(write_items(x), x.rows(), x.cols());
  else if constexpr (SparseMatrix<T>) {
    const auto [shape, starts, indices] = shape_of(x);
    return py::make_tuple(write_numbers(x), write(indices), write(starts), shape.rows, shape.cols);
  } else if constexpr (Collection<T> && !DescribedBy<T, Fields>) return write_items(x);
  else if constexpr (std::is_invocable_v<T, Wire>) return py::cpp_function(x);
  else {
    py::list fields;
    Fields<T>::each(x, [&](const char*, const auto& field) { fields.append(write(field)); });
    return fields;
  }
}

} // namespace shardgrad::detail::python
