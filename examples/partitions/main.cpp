#include "dataset.h"
#include "minimise.h"
#include "model.sg.h"
#include "program.h"

#include <cmath>
#include <stdexcept>

namespace {

using Vector = std::vector<double>;

/// The rows from `begin` to `end`.
struct Partition {
  std::size_t begin, end;
};

/// Each partition is on the same rank as all of its rows.
struct Partitioned {
  sg::Sharded<Partition> partitions;
  sg::Rows<double> X;
  sg::Sharded<double> y;
};

Partitioned partition(const Regression& data, std::size_t count) {
  const std::size_t rows = data.features.size();
  if (count > rows)
    throw std::invalid_argument(std::to_string(rows) + " rows cannot fill " + std::to_string(count) + " partitions");
  const auto partitions =
      sg::map(sg::range(count), [&](std::size_t p) { return Partition{p * rows / count, (p + 1) * rows / count}; });
  const auto mine = partitions.local();
  const auto layout = sg::from_local(std::vector<char>(mine.empty() ? 0 : mine.back().end - mine[0].begin)).layout();
  return {partitions, sg::reshard(data.features, layout), sg::reshard(data.targets, layout)};
}

/// Every partition's gradient on rank 0, and nothing on the others.
std::vector<Vector> gradients_on_driver(const Vector& w, const Partitioned& data) {
  const auto X = data.X.local(), y = data.y.local();
  const std::size_t cols = data.X.cols(), offset = data.X.offset();
  // Inside a body, a generated function runs on that rank alone, over the rows that it is tangent_heap.
  return sg::gather_to(sg::map(data.partitions, [&](const Partition& rows) {
    const std::size_t first = rows.begin - offset, count = rows.end - rows.begin;
    return loss_grad(w, sg::borrow(X.subspan(first * cols, count * cols), cols), sg::borrow(y.subspan(first, count)))
        .d_w;
  }));
}

double norm(const Vector& x) { return std::sqrt(sg::dot(x, x)); }

/// The norm of x - scale * y.
double distance(Vector x, double scale, const Vector& y) {
  sg::axpy(-scale, y, x);
  return norm(x);
}

void compare_gradients(const char* where, const Vector& w, const Partitioned& data) {
  const Vector total = loss_grad(w, data.X, data.y).d_w;
  const std::vector<Vector> gradients = gradients_on_driver(w, data);
  if (sg::rank() != 0) return;

  say("\n%s\n", where);
  Vector sum = sg::zeros_like(w);
  for (std::size_t p = 0; p < gradients.size(); ++p) {
    say("  norm of partition %zu: %.6e\n", p, norm(gradients[p]));
    sg::axpy(1, gradients[p], sum);
  }
  const auto count = static_cast<double>(gradients.size());
  double squares = 0;
  for (const Vector& gradient : gradients) squares += std::pow(distance(gradient, 1 / count, sum), 2);
  say("  variance between partitions: %.6e\n", squares / (count - 1));
  say("  norm of their sum: %.6e\n", norm(sum));
  say("  norm of the total gradient: %.6e\n", norm(total));
  say("  norm of the difference: %.1e\n\n", distance(sum, 1, total));
}

void run(const Arguments& arguments) {
  const Partitioned data =
      partition(arguments.file ? read_regression(*arguments.file) : generate_regression(100'000, 8),
                arguments.count("partitions", 2));
  say("%zu rows in %zu partitions, %zu features, %s\n", data.X.size(), data.partitions.size(), data.X.cols(),
      ranks_in_words().c_str());

  const Vector zero(data.X.cols() + 1);
  compare_gradients("At zero", zero, data);
  const auto objective = [&](const Vector& w) {
    const auto g = loss_grad(w, data.X, data.y);
    return Evaluation{g.value, g.d_w};
  };
  compare_gradients("At the least-squares fit", minimise(objective, zero).point, data);
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"partitions",
                      "numeric features, and then the number to predict",
                      {{"partitions", "8", "runs of consecutive rows, whatever the number of ranks"}},
                      run},
                     argc, argv);
}
