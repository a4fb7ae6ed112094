#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace shardgrad {

namespace detail {
class Session;

/// The value of OMP_NUM_THREADS, or 0.
int threads_from_environment();
bool flag_from_environment(const char* name, bool if_unset = false);
/// The value of SG_DEVICE, or "auto".
std::string device_from_environment();

/// Specialised for MPI_Comm in <shardgrad/mpi.h>, so that no other header needs MPI's.
template <class Handle> struct Joinable;
} // namespace detail

struct Options {
  /// Threads on each rank. With 0, the ranks of a machine share out the cores they may use.
  int threads = detail::threads_from_environment();
  /// Give the same bits for any number of ranks and threads.
  bool reproducible = detail::flag_from_environment("SG_REPRODUCIBLE");
  /// Compare the ranks' replicated arguments and binaries. Their calls are always compared.
  bool check = detail::flag_from_environment("SG_CHECK", true);
  /// Print each rank's times and traffic when the context ends.
  bool stats = detail::flag_from_environment("SG_STATS");
  /// Where code that was generated with --cuda runs its bodies: "auto", "cpu" or "cuda".
  std::string device = detail::device_from_environment();
};

/// While it lives, operations run across its ranks. Where several live, the newest is used.
class Context {
public:
  /// Joins the ranks that a launcher started. Under MPI it starts that if nobody has, and then also finalises it.
  Context(int argc, char** argv, const Options& options = {});

  /// Joins an application through a duplicate of its MPI_Comm. Include <shardgrad/mpi.h> for this.
  template <class Handle, class Join = decltype(detail::Joinable<Handle>())>
  explicit Context(Handle communicator, const Options& options = {}) : Context(Join::open(communicator, options)) {}

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

private:
  explicit Context(detail::Session* session);

  std::unique_ptr<detail::Session> session_;
};

int rank();
int ranks();

namespace detail {

/// Opens a session on a duplicate of the MPI_Comm at `communicator`.
Session* join(const void* communicator, const Options& options);

/// Inside a body, operations are rank-local and serial.
bool in_body();
bool reproducible();

/// Makes `in_body` true on this thread while it lives.
class BodyScope {
public:
  BodyScope();
  BodyScope(const BodyScope&) = delete;
  BodyScope& operator=(const BodyScope&) = delete;
  ~BodyScope();
};

/// Adds to the bytes that `stats` reports as saved for the reverse sweep. Any thread may call it.
void count_saved_bytes(std::size_t size);

/// What this rank has sent in the current context.
struct Traffic {
  std::size_t messages = 0;
  std::size_t bytes = 0;
  std::size_t largest_message = 0;
};
Traffic traffic();

} // namespace detail
} // namespace shardgrad
