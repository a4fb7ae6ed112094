// Collectives on encoded values. Inside a body, and on one rank, they leave their arguments as they are.
#pragma once

#include <shardgrad/exec/collective_call.h>
#include <shardgrad/exec/stage.h>

#include <exception>

#include <type_traits>
#include <vector>

namespace shardgrad {
namespace detail {

/// The ranks that take part in an operation here, and this rank among them: inside a body, 1 and 0.
int peer_count();
int peer_index();

/// Throws std::out_of_range unless `root` is a rank. Inside a body every root means this rank, so it returns 0.
int checked_root(int root);

void broadcast_bytes(Bytes& bytes, int root);
/// Replaces `bytes` with those of all ranks, in rank order.
void concatenate_all(Bytes& bytes);
/// Sends parcels[r] to rank r, and replaces it with what rank r sent here.
void exchange_all(std::vector<Bytes>& parcels);

/// Collective: if any rank passes an exception, all throw that of the lowest.
void throw_if_any_failed(const std::exception_ptr& failure);

/// Every rank's values, in rank order.
template <class T> std::vector<T> all_gather(const std::vector<T>& mine) {
  Bytes bytes;
  for (const T& value : mine) encode(bytes, value);
  concatenate_all(bytes);
  std::vector<T> all;
  for (Reader in(bytes.view()); !in.done();) all.push_back(decoded<T>(in));
  return all;
}

} // namespace detail

/// The value that rank `root` passed.
template <class T> [[nodiscard]] T broadcast(const T& value, int root = 0) {
  detail::CollectiveCall call("broadcast");
  call.compare("root", root).compare_type<T>("the type of 'x'");
  root = detail::checked_root(root);
  if (detail::peer_count() == 1) return value;
  detail::Bytes bytes;
  if (root == rank()) detail::encode(bytes, value);
  detail::broadcast_bytes(bytes, root);
  return root == rank() ? value : detail::decoded<T>(bytes);
}

/// Runs `f` as a body on rank 0, and gives every rank its result or its exception.
template <class F> std::remove_cvref_t<std::invoke_result_t<F&>> on_root(F f) {
  using Result = std::remove_cvref_t<std::invoke_result_t<F&>>;
  detail::CollectiveCall call("on_root");
  call.compare_type<F>("f");
  if constexpr (std::is_void_v<Result>) {
    detail::run_chunks(detail::root_layout(), {}, [&](const detail::Chunk&, double*) { f(); });
  } else {
    Result result{};
    detail::run_chunks(detail::root_layout(), {}, [&](const detail::Chunk&, double*) { result = f(); });
    return broadcast(result);
  }
}

} // namespace shardgrad
