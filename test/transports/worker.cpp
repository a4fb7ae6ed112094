// A rank for the tests of this folder to start, watch and break. Its first argument says what it does.
#include <shardgrad/data/gather.h>
#include <shardgrad/io/checkpoint.h>
#include <shardgrad/ops/reduce.h>
#include <shardgrad/ops/sum.h>

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace sg = shardgrad;

namespace {

using Doubles = std::vector<double>;

void say_ready() {
  sg::sum(sg::range(100));
  std::printf("rank %d of %d is ready, as process %d\n", sg::rank(), sg::ranks(), getpid());
  std::fflush(stdout);
}

[[noreturn]] void talk_for_ever() {
  for (say_ready();; usleep(10'000)) sg::sum(sg::range(100));
}

/// Gradient descent on least squares, with a checkpoint every five steps. At `stall` it gets no further.
void train(const std::string& checkpoint, int stall) {
  constexpr std::size_t rows = 5000;
  Doubles w(4);
  int step = 0;
  if (sg::on_root([&] { return access(checkpoint.c_str(), F_OK) == 0; })) sg::load(checkpoint, step, w);
  if (sg::rank() == 0) std::printf("starting at step %d\n", step);
  while (step < 20) {
    const Doubles slope = sg::accumulate(sg::range(rows), Doubles(w.size()), [&](Doubles& total, std::size_t row) {
      const auto x = [&](std::size_t j) { return std::sin(static_cast<double>(row * (j + 1))); };
      double error = -std::sqrt(x(0) + 1);
      for (std::size_t j = 0; j < w.size(); ++j) error += w[j] * x(j);
      for (std::size_t j = 0; j < w.size(); ++j) total[j] += error * x(j);
    });
    for (std::size_t j = 0; j < w.size(); ++j) w[j] -= slope[j] / rows;
    if (++step % 5 == 0) sg::save(checkpoint, step, w);
    if (step == stall) talk_for_ever();
  }
  if (sg::rank() == 0) std::printf("weights %a %a %a %a\n", w[0], w[1], w[2], w[3]);
}

/// Sums as the gradient of captured parameters is summed, again and again.
void sum_gradients(std::size_t length, int repeats) {
  constexpr std::size_t rows = 64;
  Doubles sums(length);
  for (int repeat = 0; repeat < repeats; ++repeat)
    sg::detail::run_chunks(sg::range(rows).layout, sums, [&](const sg::detail::Chunk& chunk, double* partial) {
      for (std::size_t j = 0; j < length; ++j) partial[j] += static_cast<double>((chunk.end - chunk.begin) * (j + 1));
    });
  std::size_t right = 0;
  for (std::size_t j = 0; j < length; ++j) right += sums[j] == static_cast<double>(rows * (j + 1));
  std::printf("%zu sums are right\n", right);
}

} // namespace

int main(int argc, char** argv) try {
  const auto word = [&](int index) { return std::string(index < argc ? argv[index] : "0"); };
  const sg::Context context(argc, argv);
  if (word(1) == "train") train(word(2), std::stoi(word(3)));
  if (word(1) == "sum") sum_gradients(std::stoul(word(2)), std::stoi(word(3)));
  if (word(1) == "talk") talk_for_ever();
  if (word(1) == "compute") say_ready(), pause();
  if (word(1) == "wait_for_input" && sg::rank() == 0) say_ready(), std::getchar();
  else if (word(1) == "wait_for_input") say_ready();
  std::printf("rank %d of %d got %zu\n", sg::rank(), sg::ranks(), sg::sum(sg::range(100)));
} catch (const std::exception& error) {
  std::fprintf(stderr, "caught: %s\n", error.what());
  return 3;
}
