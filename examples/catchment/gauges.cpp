#include "gauges.h"

#include "dataset.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace sg = shardgrad;

std::vector<Gauge> read_gauges(const std::string& path) {
  const sg::Table table = read_table(path);
  std::vector<Gauge> gauges(table.labels("gauge").size());
  const auto numbers = finite_rows(table, {"precipitation", "temperature", "flow"}, path);
  struct Record {
    int gauge;
    Day day;
  };
  const auto records = sg::map(sg::zip(table.codes("gauge"), numbers), [](int gauge, std::span<const double> row) {
    return Record{gauge, {{row[0], row[1]}, row[2]}};
  });
  for (const Record& record : sg::gather(records)) {
    if (record.day.weather.precipitation < 0) throw std::runtime_error(path + ": a day has negative precipitation");
    gauges[record.gauge].push_back(record.day);
  }
  return gauges;
}

std::vector<Gauge> generate_gauges(const hydrology::Properties& properties, std::size_t count, std::size_t days) {
  std::vector<Gauge> gauges(count);
  for (std::size_t g = 0; g < count; ++g) {
    const std::vector<double> storms = normal_values(days, 1, g), warmth = normal_values(days, 2, g),
                              errors = normal_values(days, 3, g);
    const double mean_temperature = 10 - 2 * static_cast<double>(g % 5);
    hydrology::Catchment catchment(properties);
    for (std::size_t day = 0; day < days; ++day) {
      const double season = std::cos(2 * std::numbers::pi * static_cast<double>(day) / 365);
      const hydrology::Weather weather{12 * std::max(storms[day] - 0.2, 0.0),
                                       mean_temperature - 10 * season + 3 * warmth[day]};
      gauges[g].push_back({weather, catchment.step(weather) * (1 + 0.05 * errors[day])});
    }
  }
  return gauges;
}
