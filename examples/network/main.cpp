#include "adam.h"
#include "data.h"
#include "model.sg.h"

#include <filesystem>
#include <stdexcept>

namespace {

/// What a resumed run must have in common with the one that was saved.
struct Setup {
  std::size_t rows, features, classes, hidden, batch;

  bool operator==(const Setup&) const = default;
};

/// All that a checkpoint needs. There is no random state, since each epoch's shuffle is seeded with its number.
struct Training {
  Setup setup;
  Network network;
  Adam adam;
  std::size_t epochs = 0;
};

Layer random_layer(std::size_t inputs, std::size_t outputs, std::uint64_t stream) {
  Layer layer{normal_values(inputs * outputs, 0, stream), std::vector<double>(outputs)};
  for (double& weight : layer.weights) weight /= std::sqrt(static_cast<double>(inputs));
  return layer;
}

Training start_or_resume(const Setup& setup, const std::string& checkpoint) {
  Training training{
      setup, {random_layer(setup.features, setup.hidden, 0), random_layer(setup.hidden, setup.classes, 1)}, {}};
  if (checkpoint.empty() || !sg::on_root([&] { return std::filesystem::exists(checkpoint); })) return training;
  sg::load(checkpoint, training);
  if (training.setup != setup)
    throw std::runtime_error(checkpoint + ": was saved with data of another shape, or another --hidden or --batch");
  say("resumed after epoch %zu\n", training.epochs);
  return training;
}

/// Returns the mean loss of the minibatches.
double run_epoch(Training& training, const Classification& data, Stopwatch& stopwatch) {
  // One seed gives one permutation, so the rows and their classes stay paired.
  const auto X = sg::shuffle(data.features, training.epochs);
  const auto y = sg::shuffle(data.classes, training.epochs);
  const std::size_t batches = (X.size() - 1) / training.setup.batch + 1;
  double total = 0;
  for (std::size_t k = 0; k < batches; ++k) {
    auto g =
        stopwatch.time([&] { return loss_grad(training.network, sg::batch(X, k, batches), sg::batch(y, k, batches)); });
    total += g.value;
    Network change = std::move(g.d_network);
    sg::unflatten(training.adam.step(sg::flatten(change)), change);
    sg::axpy(1, change, training.network);
  }
  ++training.epochs;
  return total / static_cast<double>(batches);
}

std::size_t count_correct(const Network& network, const Classification& data) {
  return sg::map_reduce(sg::zip(data.features, data.classes), [&](std::span<const double> x, int label) {
    const std::vector<double> scores = scores_of(network, x);
    return std::size_t{std::ranges::max_element(scores) - scores.begin() == label};
  });
}

void train(const Arguments& arguments) {
  const std::size_t epochs = arguments.count("epochs", 0);
  const std::string& checkpoint = arguments.text("checkpoint");
  const auto [data, validation] = prepare_data(arguments);
  const Setup setup{data.features.size(), data.features.cols(), data.class_count, arguments.count("hidden"),
                    arguments.count("batch")};
  const std::size_t held_back = validation.features.size();
  say("%zu rows to train and %zu held back, %zu features, %zu classes, %s\n", setup.rows, held_back, setup.features,
      setup.classes, ranks_in_words().c_str());

  Training training = start_or_resume(setup, checkpoint);
  Stopwatch stopwatch;
  say("\n%6s %14s %16s %10s\n", "epoch", "training loss", "validation loss", "accuracy");
  while (training.epochs < epochs) {
    const double training_loss = run_epoch(training, data, stopwatch);
    if (!checkpoint.empty()) sg::save(checkpoint, training);
    say("%6zu %14.6f %16.6f %9.1f%%\n", training.epochs, training_loss,
        loss(training.network, validation.features, validation.classes),
        100.0 * count_correct(training.network, validation) / held_back);
  }

  const std::size_t correct = count_correct(training.network, validation);
  say("\naccuracy: %zu of %zu held-back rows right (%.1f%%)\n", correct, held_back, 100.0 * correct / held_back);
  if (stopwatch.calls() > 0) say("time per minibatch gradient: %.3f ms\n", stopwatch.median_milliseconds());
}

} // namespace

int main(int argc, char** argv) {
  return run_program({"network",
                      "numeric features, and then a column of classes",
                      {{"epochs", "40", "passes over the training rows, with those of a resumed run"},
                       {"batch", "64", "the most rows in a minibatch"},
                       {"hidden", "64", "tanh units"},
                       {"hold-back", "", "rows at the end that are only for validation (default a sixth)"},
                       {"checkpoint", "", "a file to save to after each epoch, and to resume from if it exists"},
                       {"rows", "12000", "rows to generate"}},
                      train},
                     argc, argv);
}
