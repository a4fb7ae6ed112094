#include "grid.h"

namespace flow {

Grid split_square(int side, MPI_Comm communicator) {
  int rank = 0, ranks = 1;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &ranks);
  const int first = side * rank / ranks, end = side * (rank + 1) / ranks;
  return {communicator, side, end - first, first, (rank + ranks - 1) % ranks, (rank + 1) % ranks};
}

void exchange_halo(const Grid& grid, std::vector<double>& field) {
  constexpr int downward = 1, upward = 2;
  const int n = grid.columns;
  MPI_Request requests[4];
  MPI_Irecv(&field[grid.at(0, 0)], n, MPI_DOUBLE, grid.above, downward, grid.communicator, &requests[0]);
  MPI_Irecv(&field[grid.at(grid.rows + 1, 0)], n, MPI_DOUBLE, grid.below, upward, grid.communicator, &requests[1]);
  MPI_Isend(&field[grid.at(grid.rows, 0)], n, MPI_DOUBLE, grid.below, downward, grid.communicator, &requests[2]);
  MPI_Isend(&field[grid.at(1, 0)], n, MPI_DOUBLE, grid.above, upward, grid.communicator, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

} // namespace flow
