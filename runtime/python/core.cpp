// shardgrad._core: what the Python package needs from the runtime. _core.pyi says what each function does.
#include <pybind11/pybind11.h>

#include <shardgrad/exec/collectives.h>
#include <shardgrad/io/csv.h>
#include <shardgrad/python/wire.h>

#ifdef SHARDGRAD_MPI
#include <mpi.h>
#endif

// From the runtime library.
namespace shardgrad::detail {
Session& session();
bool is_forked();
} // namespace shardgrad::detail

namespace shardgrad::detail::python {
namespace {

/// The one context of a Python process.
const Context* context = nullptr;

#ifdef SHARDGRAD_MPI
bool started_mpi = false;

// A Context would ask for MPI_THREAD_FUNNELED, but Python and JAX call from any thread, one at a time.
void start_mpi() {
  int was_started = 0, provided = 0;
  MPI_Initialized(&was_started);
  if (was_started || is_forked()) return;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  started_mpi = true;
}

void end_mpi() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (started_mpi && !has_ended && !is_forked()) MPI_Finalize();
}
#else
void start_mpi() {}
void end_mpi() {}
#endif

template <class F> auto without_gil(F function) {
  const py::gil_scoped_release unlocked;
  return function();
}

py::capsule start() {
  start_mpi();
  context = new Context(0, nullptr);
  // This runs after Python's own exit handlers, which may still make calls, and before that of an earlier mpi4py.
  Py_AtExit([] {
    delete context;
    end_mpi();
  });
  return py::capsule(&session());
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
