// The library through which the Python package makes every call. It has the process's context, and a few functions of
// its own, which _runtime.py describes.
#include <shardgrad/exec/collectives.h>
#include <shardgrad/io/csv.h>
#include <shardgrad/python/module.h>
#include <shardgrad/transport/choice.h>

#ifdef SHARDGRAD_MPI
#include <mpi.h>
#endif
#include <pthread.h>

#include <mutex>

// From the runtime library.
namespace shardgrad::detail {
Session& session();
bool is_forked();
std::size_t launched_ranks();
} // namespace shardgrad::detail

namespace shardgrad::detail::python {
namespace {

const Context* context = nullptr;
/// A forked process gets another, since the thread that held it is not there.
std::mutex* turn = new std::mutex;

#ifdef SHARDGRAD_MPI
bool started_mpi = false;

// A Context would ask for MPI_THREAD_FUNNELED, but Python and JAX call from any thread, one at a time.
void start_mpi() {
  int was_started = 0, provided = 0;
  MPI_Initialized(&was_started);
  if (was_started || is_forked() || choose_transport(true, has_gloo()) != TransportKind::mpi) return;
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

void start(Reader& /*in*/, Writer& out) {
  start_mpi();
  context = new Context(0, nullptr);
  pthread_atfork(nullptr, nullptr, [] { turn = new std::mutex; });
  for (const std::size_t each : {std::bit_cast<std::size_t>(&session()), std::size_t(rank()), std::size_t(ranks())})
    out.add_count(each);
}

void exchange(Reader& in, Writer& out) {
  std::vector<Bytes>& parcels = out.keeper.keep([] { return std::vector<Bytes>(ranks()); });
  for (Bytes& parcel : parcels) {
    const std::span<const std::byte> bytes = in.array<const std::byte>();
    parcel.append(bytes.data(), bytes.size());
  }
  exchange_all(parcels);
  for (const Bytes& parcel : parcels) out.add_array(parcel.data(), parcel.size());
}

void read_rows(Reader& in, Writer& out) {
  write(out,
        call<std::string, std::optional<std::vector<std::string>>>(in, out, [](const auto& path, const auto& names) {
          const Table table = read_csv(path);
          return table.rows<double>(names.value_or(table.names()));
        }));
}

const Registration registration(
    {{"start", start},
     {"all_gather", [](Reader& in, Writer& out) { write_copy(out, all_gather(std::vector{read<std::string>(in)})); }},
     {"from_root", [](Reader& in, Writer& out) { write_copy(out, broadcast(read<std::string>(in))); }},
     {"exchange", exchange},
     {"sum_in_place", [](Reader& in, Writer& /*out*/) { all_reduce(in.array<double>()); }},
     {"read_rows", read_rows}},
    "");

template <class... Kinds> bool is(const std::exception& error) { return (dynamic_cast<const Kinds*>(&error) || ...); }

Error kind_of(const std::exception& error) {
  if (is<std::domain_error>(error)) return Error::domain;
  if (is<std::invalid_argument, std::length_error, std::range_error>(error)) return Error::value;
  if (is<std::out_of_range>(error)) return Error::index;
  if (is<std::overflow_error>(error)) return Error::overflow;
  return is<std::bad_alloc>(error) ? Error::memory : Error::other;
}

} // namespace
} // namespace shardgrad::detail::python

using namespace shardgrad::detail::python;

SG_EXPORT const Function* shardgrad_directory() { return directory(); }

/// The transport that the job needs and this library lacks, or an empty string.
SG_EXPORT const char* shardgrad_missing_transport() try {
  using namespace shardgrad::detail;
  if (launched_ranks() == 1) return "";
  if (choose_transport(true, true) == TransportKind::mpi) return has_mpi() ? "" : "mpi";
  return has_gloo() ? "" : "gloo";
} catch (const std::invalid_argument&) { // Starting the job reports it.
  return "";
}

SG_EXPORT void shardgrad_end() {
  delete context;
  end_mpi();
}

Reply* shardgrad_call(const Function* function, const Part* arguments) {
  auto* const out = new Writer;
  try {
    const std::lock_guard lock(*turn);
    Reader in(arguments, out->keeper);
    function->run(in, *out);
  } catch (const std::exception& error) {
    out->fail(kind_of(error), error.what());
  } catch (...) {
    out->fail(Error::other, "the function threw something that is not a std::exception");
  }
  return out;
}

void shardgrad_free_reply(Reply* reply) { delete static_cast<Writer*>(reply); }
void shardgrad_free_function(Function* function) { delete function; }
