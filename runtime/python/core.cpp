// shardgrad._core: what the Python package needs from the runtime. _core.pyi says what each function does.
#include <pybind11/pybind11.h>

#include "world.h"

#include <shardgrad/exec/collectives.h>
#include <shardgrad/io/csv.h>
#include <shardgrad/python/wire.h>

namespace shardgrad::detail::python {
namespace {

template <class F> auto without_gil(F function) {
  const py::gil_scoped_release unlocked;
  return function();
}

py::capsule start() {
  Session& shared = open_world();
  // This runs after Python's own exit handlers, which may still make calls, and before that of an earlier mpi4py.
  Py_AtExit(close_world);
  return py::capsule(&shared);
}

py::object from_all(const std::string& mine) {
  return write(without_gil([&] { return all_gather(std::vector{mine}); }));
}

py::object from_root(const std::string& message) {
  return write(without_gil([&] { return broadcast(message); }));
}

py::object exchange(const py::list& outgoing) {
  std::vector<Bytes> parcels;
  for (const Wire each : outgoing) {
    const std::span<const std::byte> bytes = view<const std::byte>(each);
    parcels.emplace_back().append(bytes.data(), bytes.size());
  }
  without_gil([&] { exchange_all(parcels); });
  py::list incoming;
  for (const Bytes& parcel : parcels)
    incoming.append(py::bytes(reinterpret_cast<const char*>(parcel.data()), parcel.size()));
  return incoming;
}

void sum_in_place(Wire array) {
  const std::span<double> values = view<double>(array);
  without_gil([&] { all_reduce(values); });
}

py::object read_rows(const std::string& path, Wire columns) {
  Backing unused;
  const auto names = read<std::optional<std::vector<std::string>>>(columns, unused);
  return write(without_gil([&] {
    const Table table = read_csv(path);
    return table.rows<double>(names.value_or(table.names()));
  }));
}

} // namespace
} // namespace shardgrad::detail::python

PYBIND11_MODULE(_core, module) {
  using namespace shardgrad::detail::python;
  module.attr("version") = SHARDGRAD_VERSION;
  module.def("start", start).def("rank", shardgrad::rank).def("ranks", shardgrad::ranks);
  module.def("all_gather", from_all).def("from_root", from_root).def("exchange", exchange);
  module.def("sum_in_place", sum_in_place).def("read_rows", read_rows);
}
