// What generated code calls in place of MPI, where the program's own messages may have derivatives. The program's call
// is made as it is, and derivatives travel apart from it. Only a runtime that was built with MPI has these.
#pragma once

#include <shardgrad/ad/stage.h>

namespace shardgrad::detail {

// NOLINTBEGIN(readability-identifier-naming): these are MPI's names.
enum class Routine : unsigned char {
  Send,
  Ssend,
  Bsend,
  Rsend,
  Isend,
  Issend,
  Recv,
  Irecv,
  Sendrecv,
  Sendrecv_replace,
  Wait,
  Request_get_status,
  Waitall,
  Waitany,
  Waitsome,
  Test,
  Testall,
  Testany,
  Testsome,
  Bcast,
  Reduce,
  Allreduce,
  Gather,
  Gatherv,
  Scatter,
  Scatterv,
  Allgather,
  Allgatherv,
  Alltoall,
  Alltoallv
};
// NOLINTEND(readability-identifier-naming)

struct MessageSite {
  Routine routine;
  const char* where; // as "file:line: "
  std::size_t real_size;
  std::size_t stream; // of the journal, or zero
};

/// Collective, after `keep_own_cotangents`.
void track_messages(Tape& tape);

void note_words(Tape& tape, std::initializer_list<std::uint64_t> words);
/// Those of the next call. A checkpointed step that runs again leaves this out.
void note_arguments(Tape& tape, auto... arguments) { note_words(tape, {word(arguments)...}); }

/// Makes that call. `buffers` has what is sent and what is received, for the values and then for each of their
/// tangents. `shadows` has the same for their cotangents. Null stands for data. Returns what `transpose_rule` takes.
void* pass_message(Tape& tape, const MessageSite& site, std::initializer_list<const void*> buffers,
                   std::initializer_list<const void*> shadows = {});

} // namespace shardgrad::detail
