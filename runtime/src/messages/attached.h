#pragma once

#include <mpi.h>

#include <memory>

namespace shardgrad::detail {

/// What `make` gives for one of MPI's handles. It is kept until the handle is freed, since a new one may then have the
/// same value. The first three are MPI's functions for attributes of that kind of handle.
template <class T, auto create_key, auto get, auto set, class Handle>
std::shared_ptr<const T> attached_to(Handle handle, auto make) {
  using Kept = std::shared_ptr<const T>;
  static const int key = [] {
    const auto never_copy = [](Handle, int, void*, void*, void*, int* copies) { return *copies = 0, MPI_SUCCESS; };
    const auto release = [](Handle, int, void* kept, void*) { return delete static_cast<Kept*>(kept), MPI_SUCCESS; };
    int made = 0;
    create_key(+never_copy, +release, &made, nullptr);
    return made;
  }();
  Kept* kept = nullptr;
  int is_there = 0;
  get(handle, key, static_cast<void*>(&kept), &is_there);
  if (is_there == 0) set(handle, key, kept = new Kept(std::make_shared<const T>(make())));
  return *kept;
}

} // namespace shardgrad::detail
