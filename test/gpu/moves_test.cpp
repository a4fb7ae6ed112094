// `roll`, `take` and `scatter_add` on the device: their derivatives, their bits, and what they bring to the host.
#include "fixtures.h"
#include "moves.sg.h"
#include "serial_moves.h"

#if SHARDGRAD_TEST_MPI
#include <shardgrad/mpi.h>
#endif

namespace {

const Reals gains{0.4, -0.7}, gains_direction{1, -2};

/// Each edge joins nodes that are less than `reach` apart. Some nodes have many edges, and others none.
moves::Graph graph_of(std::size_t nodes, std::size_t edges, std::size_t reach) {
  const auto ends = sg::map(sg::range(edges), [=](std::size_t e) {
    const std::size_t first = e * nodes / edges / 2 * 2;
    return std::array{static_cast<int>(first), static_cast<int>((first + e * e % reach) % nodes)};
  });
  return {ends, sg::map(ends, [](const std::array<int, 2>& each) { return static_cast<std::size_t>(each[1]); })};
}

void expect_within(double tolerance, const Reals& actual, const Reals& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  const double scale = 1 + std::sqrt(sg::dot(expected, expected));
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], tolerance * scale) << "at " << i;
}

/// The Hessian of a twin times a direction, by differences of its exact gradient.
Reals curvature(const Reals& point, const Reals& direction, const auto& twin) {
  Reals product(point.size());
  for (const double step : {1e-6, -1e-6}) {
    Reals moved = point;
    sg::axpy(step, direction, moved);
    sg::axpy(0.5 / step, by_duals(moved, twin).gradient, product);
  }
  return product;
}

class Moves : public testing::TestWithParam<bool> {
  On device_{"cuda", GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Modes, Moves, testing::Bool(),
                         [](const auto& mode) { return mode.param ? "reproducible" : "default"; });

TEST_P(Moves, RollRowsInACheckpointedLoop) {
  for (const auto& [n, k] : {std::pair(2, 1), {7, 0}, {41, -100}}) {
    const int shift = k;
    const Reals values = wavy(n * serial::cols);
    const auto start = rows_of(values, serial::cols);
    const auto twin = [&](const auto& x) { return serial::plate(x, values, shift, 4); };
    const Expected expected = by_duals(gains, twin);
    const auto g = moves::plate_grad(gains, start, shift, 4);
    EXPECT_TRUE(near(g.value, expected.value) && near(g.d_x, expected.gradient)) << n;
    auto recorded = moves::plate_vjp(gains, start, shift, 4);
    for (int run = 0; run < 2; ++run) EXPECT_TRUE(near(recorded.pullback(1.0).d_x, expected.gradient));
    EXPECT_TRUE(near(moves::plate_jvp(gains, start, shift, 4, gains_direction).d_value,
                     sg::dot(expected.gradient, gains_direction)));
    expect_within(1e-7, moves::plate_hvp(gains, start, shift, 4, gains_direction).h_x,
                  curvature(gains, gains_direction, twin));
  }
}

// A rank with no nodes or no edges works on the host, beside others that do not.
TEST_P(Moves, TakeAndScatterGroups) {
  for (const auto& [nodes, edges] : {std::pair(1, 5), {9, 2}, {30, 70}}) {
    const moves::Graph graph = graph_of(nodes, edges, nodes);
    const Reals point = wavy(nodes), direction = wavy(nodes, 2);
    const auto twin = [ends = sg::gather(graph.ends)](const auto& x) { return serial::flow(x, ends, 2); };
    const Expected expected = by_duals(point, twin);
    const auto start = lopsided(point);
    const auto g = moves::flow_grad(start, graph, 2);
    EXPECT_TRUE(near(g.value, expected.value) && near(sg::gather(g.d_start), expected.gradient)) << nodes;
    auto recorded = moves::flow_vjp(start, graph, 2);
    for (int run = 0; run < 2; ++run) EXPECT_TRUE(near(sg::gather(recorded.pullback(1.0).d_start), expected.gradient));
    EXPECT_TRUE(
        near(moves::flow_jvp(start, graph, 2, sg::shard(direction)).d_value, sg::dot(expected.gradient, direction)));
    expect_within(1e-7, sg::gather(moves::flow_hvp(start, graph, 2, sg::shard(direction)).h_start),
                  curvature(point, direction, twin));
  }
}

// In the second graph one node has all edges, and so its sums are left to the host.
TEST_P(Moves, FloatsAndBytes) {
  for (const auto& [nodes, edges, reach] : {std::tuple(50, 120, 50), {2, 3300, 1}}) {
    const std::size_t n = nodes;
    const moves::Graph graph = graph_of(n, edges, reach);
    const Expected expected = by_duals(
        gains, [n, targets = sg::gather(graph.targets)](const auto& x) { return serial::narrow(x, targets, n); });
    const auto g = moves::narrow_grad(gains, graph, n);
    expect_within(1e-6, {g.value, g.d_x[0], g.d_x[1]}, {expected.value, expected.gradient[0], expected.gradient[1]});
  }
}

TEST_P(Moves, AroundABodyOnTheHost) {
  const Expected expected = by_duals(gains, [](const auto& x) { return serial::partly_on_host(x, 20); });
  auto recorded = moves::partly_on_host_vjp(gains, 20);
  for (int run = 0; run < 2; ++run) EXPECT_TRUE(near(recorded.pullback(1.0).d_x, expected.gradient));
}

TEST(MovesOnDevice, HaveTheBitsOfOneRank) {
  const auto all = [] {
    const moves::Graph graph = graph_of(300, 700, 300);
    return sg::flatten(std::vector{moves::plate_grad(gains, rows_of(wavy(600), serial::cols), 3, 3).d_x,
                                   sg::gather(moves::flow_grad(sg::shard(wavy(300)), graph, 2).d_start),
                                   moves::narrow_grad(gains, graph, 300).d_x});
  };
  const On device("cuda", true);
  const Reals found = all();
#if SHARDGRAD_TEST_MPI
  const sg::Context alone(MPI_COMM_SELF, {.threads = 1, .reproducible = true, .device = "cuda"});
#endif
  EXPECT_EQ(found, all());
}

TEST(MovesOnDevice, BringOnlyWhatCrossesRanksToTheHost) {
  const On device("cuda");
  const std::size_t part = 1000, n = part * static_cast<std::size_t>(sg::ranks());
  const auto rows = rows_of(wavy(n * serial::cols), serial::cols);
  const auto nodes = sg::shard(wavy(n));
  const moves::Graph graph = graph_of(n, n, 5);
  const std::function<void(int)> calls[] = {
      [&](int steps) { moves::plate_grad(gains, rows, 1, steps); },
      [&](int steps) { moves::plate_hvp(gains, rows, 1, steps, gains_direction); },
      [&](int steps) { moves::flow_grad(nodes, graph, steps); },
      [&](int steps) { moves::flow_hvp(nodes, graph, steps, nodes); }};
  for (const auto& call : calls) {
    call(2);
    const DeviceTraffic fewer = traffic_of([&] { call(2); }), more = traffic_of([&] { call(3); });
    EXPECT_GT(more.moves, fewer.moves);
    EXPECT_LT(more.bytes_uploaded + more.bytes_downloaded - fewer.bytes_uploaded - fewer.bytes_downloaded,
              part * sizeof(double) / 2);
  }
}

TEST(MovesOnDevice, APlanLastsAsLongAsItsIndices) {
  const On device("cuda");
  const auto nodes = sg::shard(wavy(300));
  const auto in_use_after_new_indices = [&] {
    moves::flow_grad(nodes, graph_of(300, 600, 300), 2);
    return device_traffic().bytes_in_use;
  };
  const std::size_t first = in_use_after_new_indices();
  EXPECT_EQ(in_use_after_new_indices(), first);
}

} // namespace
