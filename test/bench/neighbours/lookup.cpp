// Times a training step that looks up 1,024 fresh rows in a table of a million by 32, update included.
#include "../timing.h"
#include "lookup.sg.h"

namespace {

constexpr std::size_t table_rows = 1'000'000, cols = 32, batch = 1024;

sg::Rows<double> look_up(const sg::Rows<double>& table, const sg::Sharded<int>& ids) { return sg::take(table, ids); }

sg::Rows<double> look_up(const std::vector<double>& table, const sg::Sharded<int>& ids) {
  return sg::map_rows(ids, cols,
                      [&](std::span<double> row, int id) { std::copy_n(&table[id * cols], cols, row.begin()); });
}

void report(const char* name, auto table) {
  const auto targets = noisy_values(2, batch);
  std::array<double, 101> seconds{};
  for (int step = 0; double& each : seconds) {
    const auto ids = noisy_indices(3 + step++, batch, table_rows);
    each = seconds_per_call(
        1, [&] { sg::axpy_at(-0.01, lookup::loss_grad(look_up(table, ids), targets).d_rows, ids, table); });
  }
  std::ranges::sort(seconds);
  if (sg::rank() == 0)
    std::printf("a step on a %s table, %d ranks: %.3f ms\n", name, sg::ranks(), 1e3 * seconds[seconds.size() / 2]);
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv);
  report("sharded", noisy_rows(1, table_rows, cols));
  report("replicated", sg::gather(noisy_rows(1, table_rows, cols)));
}
