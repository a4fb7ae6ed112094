// Which reals of a buffer a count and a datatype pick. It outlives the datatype.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace shardgrad::detail {

struct TypeMap;

class Region {
public:
  Region() = default;
  /// `count` items, from item `first` on. Throws std::invalid_argument unless they are whole reals, none in front of
  /// the buffer.
  Region(MPI_Datatype type, std::ptrdiff_t first, std::ptrdiff_t count, std::size_t real_size);

  std::size_t size() const { return size_; }
  /// For a message that turns out shorter.
  void keep_first(std::size_t bytes);

  // Each goes through `size()` reals of both. `read` appends, and gives zeros for a null buffer.
  void read(const void* buffer, std::vector<double>& into) const;
  void write(void* buffer, const double* reals) const;
  void add(void* buffer, const double* reals) const;
  void clear(void* buffer) const;

private:
  void for_each_real(const void* buffer, auto visit) const;

  std::shared_ptr<const TypeMap> pattern_; // null if the reals are consecutive
  std::size_t first_ = 0, size_ = 0;       // in reals
  bool of_floats_ = false;
};

} // namespace shardgrad::detail
