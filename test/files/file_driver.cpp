// What files_test.py runs.
#include <shardgrad/shardgrad.h>

#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <unistd.h>

namespace sg = shardgrad;

namespace {

// Writes what it reads from NAME to NAME.f8 and, where the numbers fit, to NAME.i8.
void convert(const std::string& name) {
  sg::write_npy(name + ".f8", sg::read_npy<double>(name));
  try {
    sg::write_npy(name + ".i8", sg::read_npy<std::int64_t>(name));
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).find("does not fit in int64") == std::string_view::npos) throw;
  }
}

// Resumes from the checkpoint, checks every value in it, and then saves new ones until it is killed.
[[noreturn]] void save_forever(const std::string& path) {
  constexpr std::size_t size = 300000;
  const auto value_at = [](std::size_t step, std::size_t i) { return std::vector<std::size_t>(i % 3, step + i); };
  std::size_t step = 0;
  sg::Sharded<std::vector<std::size_t>> values;
  if (access(path.c_str(), F_OK) == 0) {
    sg::load(path, step, values);
    const auto right = [&](std::size_t i, const auto& value) { return std::size_t{value == value_at(step, i)}; };
    if (sg::map_reduce(sg::zip(sg::range(size), values), right) != size) throw std::runtime_error("wrong values");
  }
  const std::vector<int> processes = sg::gather(sg::from_local(std::vector<int>{getpid()}));
  while (true) {
    if (sg::rank() == 0) {
      std::printf("%zu %d %d\n", step, processes.front(), processes.back());
      std::fflush(stdout);
    }
    ++step;
    values = sg::map(sg::range(size), [&](std::size_t i) { return value_at(step, i); });
    sg::save(path, step, values);
  }
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv);
  const std::string command = argv[1];
  if (command == "save-forever") save_forever(argv[2]);
  if (command == "write-flags") sg::write_npy(argv[2], sg::map(sg::range(5), [](std::size_t i) { return i % 2 == 0; }));
  for (int i = 2; command == "convert" && i < argc; ++i) convert(argv[i]);
}
