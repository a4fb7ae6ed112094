// Between C++ values and the parts that cross to Python. _kinds.py makes the same walk over each type.
#pragma once

#include <shardgrad/ad/results.h>
#include <shardgrad/data/create.h>
#include <shardgrad/python/parts.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

namespace shardgrad::detail::python {

/// Generated code specialises it for the user's structs.
template <class T> struct Fields;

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

template <class T> T read(Reader& in);
template <class T> void write(Writer& out, const T& x);
void write(Writer& out, const GradientCheck& check);

template <class T> void read_numbers(Reader& in, T& x) {
  const std::byte* next = in.array<std::byte>().data();
  for_each_number(x, [&](auto& number) {
    std::memcpy(&number, next, sizeof number);
    next += sizeof number;
  });
}

template <class T> void read_into(Reader& in, T& x) {
  if constexpr (FixedArray<T> || FixedMatrix<T>) {
    in.count();
    if constexpr (is_dense<ItemOf<T>>()) read_numbers(in, x);
    else
      for (auto& item : x) read_into(in, item);
  } else {
    x = read<T>(in);
  }
}

template <class T> T read_items(Reader& in) {
  using Item = ItemOf<T>;
  const std::size_t count = in.count();
  if constexpr (is_in_place<Item>()) {
    const std::span<const Item> items = in.array<const Item>();
    return T(items.begin(), items.end());
  } else if constexpr (is_dense<Item>()) {
    T items(count);
    read_numbers(in, items);
    return items;
  } else {
    T items;
    for (std::size_t k = 0; k < count; ++k) items.insert(items.end(), read<Item>(in));
    return items;
  }
}

template <class T> T read_span(Reader& in) {
  using Item = typename T::value_type;
  if constexpr (is_in_place<Item>()) return in.count(), T(in.array<Item>());
  else return T(in.keeper.keep([&] { return read<std::vector<Item>>(in); }));
}

/// Of a matrix whose size is not fixed. Its entries follow, in its storage order.
template <class T> MatrixShape read_shape(Reader& in) {
  if constexpr (!has_one_dimension<T>) return {in.count(), in.count()};
  else return T::ColsAtCompileTime == 1 ? MatrixShape{in.count(), 1} : MatrixShape{1, in.count()};
}

template <class T, class Shape> T read_entries(Reader& in, const Shape& shape) {
  T x;
  const ItemOf<T>* const given = in.array<ItemOf<T>>().data();
  TraitsOf<T>::refill(x, shape, [&](auto* entries, std::size_t count) { std::copy_n(given, count, entries); });
  return x;
}

/// It views the array itself, unless that may lack the order or the alignment.
template <class T> T read_matrix_view(Reader& in) {
  using Plain = Owned<T>;
  if constexpr (FixedMatrix<Plain>) {
    return Owning<T>::view(in.keeper.keep([&] { return read<Plain>(in); }));
  } else {
    const MatrixShape shape = read_shape<Plain>(in);
    if (reinterpret_cast<std::uintptr_t>(in.peek().data) % 16 == 0)
      return Owning<T>::over(in.array<const ItemOf<T>>().data(), shape);
    return Owning<T>::view(in.keeper.keep([&] { return read_entries<Plain>(in, shape); }));
  }
}

template <class T> T read_sparse(Reader& in) {
  using Indices = std::vector<typename T::StorageIndex>;
  using Shape = decltype(shape_of(std::declval<T>()));
  return read_entries<T>(in, Shape{{in.count(), in.count()}, read<Indices>(in), read<Indices>(in)});
}

/// Collective.
template <class T> T read_container(Reader& in) {
  using Item = typename T::value_type;
  const std::size_t cols = is_instance<T, Rows> ? in.count() : 1;
  std::span<const Item> mine;
  std::int64_t gpu = -1;
  if constexpr (is_in_place<Item>()) in.count(), gpu = in.peek().gpu, mine = in.array<const Item>();
  else mine = read_span<std::span<const Item>>(in);
  T xs;
  if constexpr (is_instance<T, Rows>) xs = borrow(mine, cols);
  else xs = borrow(mine);
  if constexpr (is_in_place<Item>()) {
    if (gpu < 0 || mine.empty()) return xs;
    // The system gives a long array as pages that take no memory until they are touched.
    const Storage storage = allocate<std::byte>(xs.layout(), cols * sizeof(Item));
    stand_for({*in.backend, static_cast<int>(gpu), mine.data(), mine.size_bytes()}, storage.owner, in.outlives_call);
    xs = container_over<T>(storage, writable<Item>(storage), width_of(xs));
  }
  return xs;
}

/// Braces fix the order.
template <class T> T read_tuple([[maybe_unused]] Reader& in) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return T{read<std::remove_const_t<std::tuple_element_t<I, T>>>(in)...};
  }(std::make_index_sequence<std::tuple_size_v<T>>());
}

template <class T> T read(Reader& in) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || Complex<T>) return in.array<const T>()[0];
  else if constexpr (String<T>) {
    const std::span<const char> text = in.array<const char>();
    return T(text.data(), text.size());
  } else if constexpr ((Map<T> || Insertable<T>) && !DescribedBy<T, Fields>) return read_items<T>(in);
  else if constexpr (is_span<T>) return read_span<T>(in);
  else if constexpr (DenseMatrix<T> && !FixedMatrix<T>) return read_entries<T>(in, read_shape<T>(in));
  else if constexpr (MatrixView<T>) return read_matrix_view<T>(in);
  else if constexpr (SparseMatrix<T>) return read_sparse<T>(in);
  else if constexpr (Container<T>) return read_container<T>(in);
  else if constexpr (Tuple<T>) return read_tuple<T>(in);
  else if constexpr (Optional<T>) return in.count() == 0 ? T() : T(read<typename T::value_type>(in));
  else {
    T x = T();
    if constexpr (FixedArray<T> || FixedMatrix<T>) read_into(in, x);
    else
      Fields<T>::each(x, [&](const char* /*name*/, auto& field) {
        if (in.count() != 0) read_into(in, field);
      });
    return x;
  }
}

void write_all([[maybe_unused]] Writer& out, const auto&... values) { (write(out, values), ...); }

template <class T> void write_copy(Writer& out, const T& x) {
  const bool copied = std::exchange(out.copies, true);
  write(out, x);
  out.copies = copied;
}

template <class T> void write_numbers(Writer& out, const T& x) {
  std::size_t bytes = 0;
  for_each_number(x, [&](const auto& number) { bytes += sizeof number; });
  std::byte* next = out.add_room(bytes);
  for_each_number(x, [&](const auto& number) {
    std::memcpy(next, &number, sizeof number);
    next += sizeof number;
  });
}

template <class T> void write_entries(Writer& out, const T& items) {
  using Item = ItemOf<T>;
  if constexpr (FixedMatrix<T> || !is_in_place<Item>()) {
    write_numbers(out, items);
  } else if constexpr (Contiguous<T>) {
    out.add_array(TraitsOf<T>::first(items), TraitsOf<T>::extent(items) * sizeof(Item));
  } else {
    std::copy(std::begin(items), std::end(items),
              reinterpret_cast<Item*>(out.add_room(std::size(items) * sizeof(Item))));
  }
}

template <class T> void write_items(Writer& out, const T& items) {
  out.add_count(TraitsOf<T>::extent(items));
  if constexpr (is_dense<ItemOf<T>>()) write_entries(out, items);
  else for_each_item([&](const auto& item) { write(out, item); }, items);
}

template <class T> void write(Writer& out, const T& x) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || Complex<T>) out.add_array(&x, sizeof x);
  else if constexpr (String<T>) out.add_array(x.data(), x.size());
  else if constexpr (is_instance<T, Rows>) {
    out.add_count(x.cols()), out.add_count(x.layout().local_size()), write_entries(out, x.local());
  } else if constexpr (std::is_same_v<T, shardgrad::Matrix>) {
    out.add_count(x.rows()), out.add_count(x.cols()), out.add_array(x.data(), x.rows() * x.cols() * sizeof(double));
  } else if constexpr (Tuple<T>) {
    std::apply([&](const auto&... members) { write_all(out, members...); }, x);
  } else if constexpr (Optional<T>) {
    out.add_count(x ? 1 : 0);
    if (x) write(out, *x);
  } else if constexpr (MatrixView<T>) write_copy(out, owned_copy(x));
  else if constexpr (DenseMatrix<T> && !FixedMatrix<T>) {
    out.add_count(x.rows()), out.add_count(x.cols()), write_entries(out, x);
  } else if constexpr (SparseMatrix<T>) {
    const auto [shape, starts, indices] = shape_of(x);
    out.add_count(shape.rows), out.add_count(shape.cols);
    write_copy(out, starts), write_copy(out, indices), write_numbers(out, x);
  } else if constexpr (Collection<T> && !DescribedBy<T, Fields>) write_items(out, x);
  else Fields<T>::each(x, [&](const char* /*name*/, const auto& field) { write(out, field); });
}

} // namespace shardgrad::detail::python
