// csv_speed write FILE KIND MEGABYTES: makes a table of random numbers.
// csv_speed read FILE: times read_csv and then rows<double> of every column.
#include "../timing.h"

#include <shardgrad/shardgrad.h>

#include <charconv>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <random>
#include <sys/resource.h>

namespace sg = shardgrad;

namespace {

constexpr int columns = 32;

std::string random_cell(const std::string& kind, std::mt19937_64& random) {
  if (kind == "short") return std::to_string(random() % 2 == 0 ? 0 : random() % 17);
  const double value = std::uniform_real_distribution(-10.0, 100.0)(random);
  char text[32];
  const int digits = kind == "long" ? 17 : 3 + static_cast<int>(random() % 3);
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::general, digits).ptr};
}

void write_table(const std::string& path, const std::string& kind, std::size_t bytes) {
  std::mt19937_64 random(1);
  const std::string quote = kind == "quoted" ? "\"" : "";
  std::string header = kind == "r" ? "\"\"," : "", block;
  for (int j = 1; j <= columns; ++j) header += "x" + std::to_string(j) + (j < columns ? ',' : '\n');
  // The block repeats, but is far longer than a branch predictor's memory.
  for (int row = 1; block.size() < 10'000'000; ++row) {
    if (kind == "r") block += '"' + std::to_string(row) + "\",";
    for (int j = 1; j <= columns; ++j) block += quote + random_cell(kind, random) + quote + (j < columns ? ',' : '\n');
  }
  std::ofstream file(path);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << header;
  for (std::size_t written = 0; written < bytes; written += block.size()) file << block;
  file.close();
}

void time_reading(const std::string& path) {
  sg::Rows<double> rows;
  const std::clock_t start = std::clock();
  const double seconds = seconds_per_call(1, [&] {
    const sg::Table table = sg::read_csv(path);
    rows = table.rows<double>(table.names());
  });
  const double busy_seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto over_ranks = [](double value) { return sg::max(sg::from_local(std::vector{value})); };
  const double megabytes = static_cast<double>(std::filesystem::file_size(path)) / 1e6;
  const double speed = megabytes / over_ranks(seconds), busy_speed = megabytes / over_ranks(busy_seconds);
  const double peak = over_ranks(1024.0 * static_cast<double>(usage.ru_maxrss));
  const double result = over_ranks(static_cast<double>(rows.local().size_bytes()));
  if (sg::rank() == 0)
    std::printf("%d rank(s): %.0f MB/s (%.0f by CPU time), peak %.2f GB a rank, of which the result is %.2f GB\n",
                sg::ranks(), speed, busy_speed, peak / 1e9, result / 1e9);
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv, {.threads = 1});
  if (argc == 5) write_table(argv[2], argv[3], std::stoul(argv[4]) * 1'000'000);
  else time_reading(argv[2]);
}
