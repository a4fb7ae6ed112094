#include "model.sg.h"
#include "program.h"

#include <cmath>
#include <random>

namespace {

constexpr double noise = 0.1, rate = 0.02;

/// One row of factors for each user and for each item. No rank holds all of either.
struct Tables {
  sg::Rows<double> users, items;
};

struct Ratings {
  sg::Sharded<std::size_t> users, items;
  sg::Sharded<double> values;
};

/// Their products are about as large as `scale` squared.
sg::Rows<double> random_factors(std::size_t rows, std::size_t factors, double scale, std::uint64_t seed) {
  return sg::make_rows<double>(rows, factors, [&](std::size_t i, std::span<double> row) {
    sg::Rng rng(seed, i);
    for (double& factor : row) factor = std::normal_distribution<double>(0, scale * std::pow(factors, -0.25))(rng);
  });
}

/// What random users think of random items.
Ratings random_ratings(const Tables& tastes, std::size_t count, std::uint64_t seed) {
  const auto draw = [&](std::size_t size, std::uint64_t stream) {
    return sg::map(sg::range(count),
                   [&](std::size_t i) -> std::size_t { return sg::Rng(3 * seed + stream, i)() % size; });
  };
  Ratings ratings{draw(tastes.users.size(), 0), draw(tastes.items.size(), 1), {}};
  const auto pairs =
      sg::zip(sg::range(count), sg::take(tastes.users, ratings.users), sg::take(tastes.items, ratings.items));
  ratings.values = sg::map(pairs, [&](std::size_t i, Row user, Row item) {
    sg::Rng rng(3 * seed + 2, i);
    return predict(user, item) + std::normal_distribution<double>(0, noise)(rng);
  });
  return ratings;
}

double typical_error(const Tables& tables, const Ratings& ratings) {
  const double squares =
      squared_error(sg::take(tables.users, ratings.users), sg::take(tables.items, ratings.items), ratings.values);
  return std::sqrt(squares / static_cast<double>(ratings.values.size()));
}

double descend(Tables& tables, const Ratings& batch) {
  const auto g =
      squared_error_grad(sg::take(tables.users, batch.users), sg::take(tables.items, batch.items), batch.values);
  sg::axpy_at(-rate, g.d_users, batch.users, tables.users);
  sg::axpy_at(-rate, g.d_items, batch.items, tables.items);
  return g.value;
}

void train(const Arguments& arguments) {
  const std::size_t users = arguments.count("users"), items = arguments.count("items");
  const std::size_t factors = arguments.count("factors"), batch = arguments.count("batch"),
                    steps = arguments.count("steps");
  say("%zu users, %zu items, %zu factors, %s\n\n", users, items, factors, ranks_in_words().c_str());
  const Tables tastes{random_factors(users, factors, 1, 0), random_factors(items, factors, 1, 1)};
  Tables fitted{random_factors(users, factors, 0.3, 2), random_factors(items, factors, 0.3, 3)};
  const Ratings held_out = random_ratings(tastes, 20'000, 2);

  Stopwatch stopwatch;
  say("%8s %14s\n", "step", "held-out error");
  for (std::size_t step = 0; step < steps; ++step) {
    if (step % ((steps + 9) / 10) == 0) say("%8zu %14.4f\n", step, typical_error(fitted, held_out));
    const Ratings fresh = random_ratings(tastes, batch, 3 + step);
    stopwatch.time([&] { return descend(fitted, fresh); });
  }
  say("\nerror: %.6f, of which %.1f is noise\n", typical_error(fitted, held_out), noise);
  say("time per step: %.2f ms\n", stopwatch.median_milliseconds());
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"recommender",
                      "",
                      {{"users", "20000", "rows of the users' table"},
                       {"items", "5000", "rows of the items' table"},
                       {"factors", "8", "columns of both"},
                       {"batch", "1024", "ratings in a step"},
                       {"steps", "15000", "steps of gradient descent"}},
                      train},
                     argc, argv);
}
