// Functions with their own MPI calls. Each rank makes different numbers from the same `x`.
#pragma once

#include <shardgrad/shardgrad.h>

#include <mpi.h>

#include <cmath>
#include <numeric>
#include <vector>

namespace messages {

using Reals = std::vector<double>;

struct Ring {
  int rank = 0, size = 1;

  Ring() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  int left() const { return (rank + size - 1) % size; }
  int right() const { return (rank + 1) % size; }

  Reals numbers(const Reals& x, int n) const {
    Reals u(n);
    for (int i = 0; i < n; ++i) u[i] = std::sin(x[i % 3] * (1 + rank) + i);
    return u;
  }

  double total(const Reals& u) const {
    double sum = 0;
    for (std::size_t i = 0; i < u.size(); ++i) sum += std::cos(u[i] + static_cast<double>(i) + rank);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
  }
};

// `column` picks every third of nine reals.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double halo(const Reals& x, SG_CONST MPI_Datatype column) {
  const Ring ring;
  Reals u = ring.numbers(x, 9), ghosts(3);
  SG_CHECKPOINT(2)
  for (int step = 0; step < 6; ++step) {
    MPI_Request requests[2];
    MPI_Irecv(ghosts.data(), 3, MPI_DOUBLE, ring.left(), 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&u[2], 1, column, ring.right(), 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 9; ++i) u[i] = std::sin(u[i] + x[0] * ghosts[i / 3]);
    MPI_Sendrecv(u.data(), 2, MPI_DOUBLE, ring.left(), 2, &u[7], 2, MPI_DOUBLE, ring.right(), 2, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }
  return ring.total(u);
}

SG_DIFFERENTIABLE inline double from_anyone(const Reals& x) {
  const Ring ring;
  Reals u = ring.numbers(x, 2);
  double result = u[0];
  if (ring.rank > 0) MPI_Send(u.data(), 2, MPI_DOUBLE, 0, ring.rank, MPI_COMM_WORLD);
  for (int k = 1; ring.rank == 0 && k < ring.size; ++k) {
    MPI_Status status;
    MPI_Recv(u.data(), 2, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    result += status.MPI_SOURCE * u[0] * u[1];
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Bcast(&result, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return result;
}

SG_DIFFERENTIABLE inline double used_before_wait(const Reals& x) {
  const Ring ring;
  Reals own = ring.numbers(x, 2), other(2);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(other.data(), 2, MPI_DOUBLE, ring.left(), 0, MPI_COMM_WORLD, &request);
  MPI_Send(own.data(), 2, MPI_DOUBLE, ring.right(), 0, MPI_COMM_WORLD);
  for (int has_come = 0; has_come == 0;) MPI_Request_get_status(request, &has_come, MPI_STATUS_IGNORE);
  own[0] *= other[1];
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return ring.total(own);
}

SG_DIFFERENTIABLE inline double reductions(const Reals& x, SG_CONST MPI_Comm part) {
  const Ring ring;
  Reals u = ring.numbers(x, 4), v(4);
  MPI_Allreduce(u.data(), v.data(), 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Reduce(&u[2], &v[2], 2, MPI_DOUBLE, MPI_MIN, ring.size - 1, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, u.data(), 4, MPI_DOUBLE, MPI_SUM, part);
  return ring.total(u) * ring.total(v);
}

SG_DIFFERENTIABLE inline double movements(const Reals& x) {
  const Ring ring;
  Reals own = ring.numbers(x, 2), all = ring.numbers(x, 2 * ring.size), other(all.size());
  MPI_Gather(own.data(), 2, MPI_DOUBLE, all.data(), 2, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  MPI_Alltoall(all.data(), 2, MPI_DOUBLE, other.data(), 2, MPI_DOUBLE, MPI_COMM_WORLD);
  MPI_Scatter(other.data(), 2, MPI_DOUBLE, own.data(), 2, MPI_DOUBLE, ring.size - 1, MPI_COMM_WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all.data(), 2, MPI_DOUBLE, MPI_COMM_WORLD);
  return ring.total(own) * ring.total(all) + ring.total(other);
}

SG_DIFFERENTIABLE inline double uneven_movements(const Reals& x) {
  const Ring ring;
  std::vector<int> counts(ring.size), starts(ring.size), mine(ring.size, ring.rank + 1), places(ring.size);
  for (int k = 0; k < ring.size; ++k) counts[k] = k + 1, starts[k] = k * ring.size, places[k] = k * (ring.rank + 1);
  Reals own = ring.numbers(x, ring.rank + 1), all = ring.numbers(x, ring.size * ring.size), other(all.size());
  MPI_Gatherv(own.data(), ring.rank + 1, MPI_DOUBLE, all.data(), counts.data(), starts.data(), MPI_DOUBLE, 0,
              MPI_COMM_WORLD);
  MPI_Alltoallv(all.data(), counts.data(), starts.data(), MPI_DOUBLE, other.data(), mine.data(), places.data(),
                MPI_DOUBLE, MPI_COMM_WORLD);
  MPI_Scatterv(other.data(), counts.data(), starts.data(), MPI_DOUBLE, own.data(), ring.rank + 1, MPI_DOUBLE,
               ring.size - 1, MPI_COMM_WORLD);
  MPI_Allgatherv(own.data(), ring.rank + 1, MPI_DOUBLE, all.data(), counts.data(), starts.data(), MPI_DOUBLE,
                 MPI_COMM_WORLD);
  return ring.total(all) * ring.total(other);
}

SG_DIFFERENTIABLE inline double with_operations(const Reals& x) {
  const double shared = shardgrad::map_reduce(shardgrad::range(10), [&](std::size_t i) { return x[i % 3] * x[0]; });
  const Ring ring;
  return ring.total(ring.numbers({shared, x[1], x[2]}, 3));
}

SG_DIFFERENTIABLE inline double weighted(double scale, SG_LOCAL const Reals& own) {
  double sum = scale * std::inner_product(own.begin(), own.end(), own.begin(), 0.0);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

SG_DIFFERENTIABLE inline double only_at_root(double x) {
  double sum = 0;
  MPI_Reduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  return sum;
}

// The receiver, outside the function, has no place for the derivative.
SG_DIFFERENTIABLE inline double sends_away(double x) {
  MPI_Send(&x, 1, MPI_DOUBLE, Ring().right(), 7, MPI_COMM_WORLD);
  return x;
}

} // namespace messages
