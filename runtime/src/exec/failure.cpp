#include "exec/failure.h"

#include "support/exceptions.h"
#include "transport/collectives.h"

#include <shardgrad/support/codec.h>

namespace shardgrad::detail {

void throw_on_all_ranks(Communicator& comm, const Failure& mine) {
  Bytes lowest;
  if (mine) {
    encode(lowest, mine.chunk);
    encode_exception(lowest, mine.error);
  }
  all_combine(comm, lowest, [](Bytes& left, const Bytes& right) {
    if (right.empty() || (!left.empty() && decoded<std::size_t>(left) <= decoded<std::size_t>(right))) return;
    left.clear();
    left.append(right.data(), right.size());
  });
  Reader in(lowest.view());
  in.take(sizeof mine.chunk);
  throw_decoded(in);
}

} // namespace shardgrad::detail
