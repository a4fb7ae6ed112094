#pragma once

#include <mpi.h>

#include <vector>

namespace flow {

/// This rank's strip of a channel that is periodic from top to bottom. Rows 0 and `rows + 1` are the neighbours'.
struct Grid {
  MPI_Comm communicator;
  int columns, rows, first_row, above, below;

  int at(int row, int column) const { return row * columns + column; }
  int cells() const { return (rows + 2) * columns; }
};

Grid split_square(int side, MPI_Comm communicator);
void exchange_halo(const Grid& grid, std::vector<double>& field);

} // namespace flow
