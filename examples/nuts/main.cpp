#include "dataset.h"
#include "model.sg.h"
#include "warmup.h"

#include <stdexcept>

namespace {

template <class Vector>
void sample(const Arguments& arguments, const std::vector<std::string>& names, const Vector& start,
            const typename Sampler<Vector>::Density& density) {
  const std::size_t draws = arguments.count("draws", 10);
  Sampler<Vector> sampler(density, start, arguments.count("seed", 0));
  if (!std::isfinite(sampler.current().log_density))
    throw std::runtime_error("the numbers are too large: the density at the start is not finite");
  warm_up(sampler, arguments.count("warm-up", 200));

  Moments moments(start);
  std::size_t leapfrogs = 0, divergences = 0;
  for (std::size_t draw = 1; draw <= draws; ++draw) {
    const Transition transition = sampler.draw();
    leapfrogs += transition.leapfrogs;
    divergences += transition.diverged;
    // The last number is reported as sigma itself.
    moments.add({sampler.current().position.beta, std::exp(sampler.current().position.log_sigma)});
    if (draw % (draws / 5) == 0) say("draw    %6zu   log density %14.2f\n", draw, sampler.current().log_density);
  }

  // Only here are sharded parameters gathered.
  const std::vector<double> mean = sg::flatten(moments.mean()), variance = sg::flatten(moments.variance());
  say("\n%-16s %14s %14s\n", "parameter", "mean", "deviation");
  for (std::size_t j = 0; j < mean.size(); ++j)
    say("%-16s %14.7g %14.5g\n", j < names.size() ? names[j].c_str() : "sigma", mean[j], std::sqrt(variance[j]));
  say("\ngradients per draw: %.1f\ndivergent draws: %zu\n", 1.0 * leapfrogs / draws, divergences);
}

void sample_by_rows(const Arguments& arguments, const Regression& data) {
  const ReplicatedParameters start{std::vector<double>(data.features.cols()), 0};
  sample(arguments, data.names, start, [&](const ReplicatedParameters& at) {
    auto g = density_by_rows_grad(at, data.features, data.targets);
    return Point<ReplicatedParameters>{at, g.value, std::move(g.d_at)};
  });
}

// One column at a time, so that no rank holds all of X.
sg::Rows<double> transposed(const sg::Rows<double>& X, const sg::Layout& layout) {
  std::vector<double> mine;
  for (std::size_t j = 0; j < X.cols(); ++j) {
    const std::vector<double> column = sg::gather(sg::map(X, [j](std::span<const double> x) { return x[j]; }));
    if (j >= layout.offset() && j < layout.offset() + layout.local_size())
      mine.insert(mine.end(), column.begin(), column.end());
  }
  return sg::rows_from_local(std::move(mine), X.size());
}

void sample_by_columns(const Arguments& arguments, const Regression& data) {
  const ShardedParameters start{sg::shard(std::vector<double>(data.features.cols())), 0};
  const sg::Rows<double> columns = transposed(data.features, start.beta.layout());
  const std::vector<double> y = sg::gather(data.targets);
  sample(arguments, data.names, start, [&](const ShardedParameters& at) {
    auto g = density_by_columns_grad(at, columns, y);
    return Point<ShardedParameters>{at, g.value, std::move(g.d_at)};
  });
}

void run(const Arguments& arguments) {
  const std::string& sharded = arguments.text("shard");
  if (sharded != "rows" && sharded != "parameters")
    throw std::invalid_argument("--shard takes rows or parameters, not \"" + sharded + "\"");
  const Regression data =
      arguments.file ? read_regression(*arguments.file) : generate_regression(arguments.count("rows"), 8);
  say("%zu rows, %zu features, the %s sharded over %s\n\n", data.features.size(), data.features.cols(), sharded.c_str(),
      ranks_in_words().c_str());
  if (sharded == "rows") sample_by_rows(arguments, data);
  else sample_by_columns(arguments, data);
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"nuts",
                      "numeric features, and then the number to predict",
                      {{"shard", "rows", "what is spread over the ranks: rows or parameters"},
                       {"draws", "4000", "draws to keep"},
                       {"warm-up", "1000", "draws to tune the sampler with"},
                       {"seed", "1", "of the sampler"},
                       {"rows", "10000", "rows to generate"}},
                      run},
                     argc, argv);
}
