#include "data.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace sg = shardgrad;

namespace {

// The class is the pair of signs of two products, which no linear model can learn.
Classification generate_classes(std::size_t rows) {
  const auto features = normal_rows(rows, 8);
  const auto class_of = [](std::span<const double> x) { return 2 * (x[0] * x[1] > 0) + (x[2] * x[3] > 0); };
  return {features, sg::map(features, class_of), 4};
}

Classification read_classes(const std::string& path) {
  Classification data = read_classification(path);
  if (data.class_count < 2 || 2 * data.class_count > data.features.size())
    throw std::runtime_error(path + ": the last column must hold 2 or more classes that recur, but its " +
                             std::to_string(data.features.size()) + " rows hold " + std::to_string(data.class_count));
  const double largest = sg::max(sg::map(data.features, [](std::span<const double> x) {
    return std::abs(std::ranges::max(x, {}, [](double value) { return std::abs(value); }));
  }));
  if (largest == 0) throw std::runtime_error(path + ": every feature is zero");
  std::vector<double> scaled(data.features.local().begin(), data.features.local().end());
  for (double& x : scaled) x /= largest;
  data.features = sg::rows_from_local(std::move(scaled), data.features.cols());
  return data;
}

// The rows from `begin` to `end`, spread evenly.
Classification slice(const Classification& data, std::size_t begin, std::size_t end) {
  const std::size_t cols = data.features.cols(), offset = data.features.offset();
  const auto features = data.features.local();
  const auto classes = sg::reshard(data.classes, data.features.layout());
  const auto local_index = [&](std::size_t row) {
    return std::clamp(row, offset, offset + classes.local().size()) - offset;
  };
  const std::size_t first = local_index(begin), count = local_index(end) - first;
  const auto evenly = sg::map(sg::range(end - begin), [](std::size_t) { return true; }).layout();
  const auto kept_features = features.subspan(first * cols, count * cols);
  const auto kept_classes = classes.local().subspan(first, count);
  return {sg::reshard(sg::rows_from_local(std::vector(kept_features.begin(), kept_features.end()), cols), evenly),
          sg::reshard(sg::from_local(std::vector(kept_classes.begin(), kept_classes.end())), evenly), data.class_count};
}

// Held-back rows measure nothing if they are unlike the others, as in a file that is sorted by class.
void require_mixed_classes(const Split& split, const std::string& path) {
  if (split.validation.classes.size() == 0) return;
  for (std::size_t k = 0; k < split.training.class_count; ++k) {
    const auto count_in = [&](const Classification& part) {
      return sg::map_reduce(part.classes, [&](int label) { return std::size_t{std::cmp_equal(label, k)}; });
    };
    const std::size_t trained = count_in(split.training), held = count_in(split.validation);
    // In a random order, this many rows of the class would be expected in each part.
    const auto expected_in = [&](const Classification& part) {
      return (trained + held) * part.classes.size() / (split.training.classes.size() + split.validation.classes.size());
    };
    constexpr std::size_t beyond_chance = 8;
    if ((trained == 0 && expected_in(split.training) >= beyond_chance) ||
        (held == 0 && expected_in(split.validation) >= beyond_chance))
      throw std::runtime_error(
          path + ": the last rows are held back, but their classes differ from the others'. Shuffle the rows");
  }
}

} // namespace

Split prepare_data(const Arguments& arguments) {
  const Classification data =
      arguments.file ? read_classes(*arguments.file) : generate_classes(arguments.count("rows"));
  const std::size_t rows = data.features.size();
  const std::size_t held_back = arguments.text("hold-back").empty() ? (rows + 5) / 6 : arguments.count("hold-back");
  if (held_back >= rows)
    throw std::invalid_argument("holding back " + std::to_string(held_back) + " of " + std::to_string(rows) +
                                " rows leaves none to train on");
  Split split{slice(data, 0, rows - held_back), slice(data, rows - held_back, rows)};
  if (arguments.file) require_mixed_classes(split, *arguments.file);
  return split;
}
