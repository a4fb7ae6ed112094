// all_reduce FOLDER BYTES...: times the runtime's sum beside that of the library that it runs on, in microseconds.
// Gloo's own context meets in FOLDER, which must be empty, and uses the network interface that INTERFACE names.
#include <shardgrad/data/gather.h>
#include <shardgrad/exec/collectives.h>
#include <shardgrad/transport/choice.h>

#include <gloo/allreduce.h>
#include <gloo/math.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/tcp/device.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>

namespace sg = shardgrad;

namespace {

using Sum = std::function<void(std::span<double>)>;

void sum_with_mpi(std::span<double> values) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

Sum sum_with_gloo(const std::string& folder) {
  gloo::transport::tcp::attr where;
  where.iface = std::getenv("INTERFACE");
  where.ai_family = AF_INET;
  auto device = gloo::transport::tcp::CreateDevice(where);
  gloo::rendezvous::FileStore store(folder);
  auto context = std::make_shared<gloo::rendezvous::Context>(sg::rank(), sg::ranks());
  context->connectFullMesh(store, device);
  return [context](std::span<double> values) {
    gloo::AllreduceOptions options(context);
    options.setOutput(values.data(), values.size());
    options.setReduceFunction(static_cast<void (*)(void*, const void*, const void*, std::size_t)>(gloo::sum<double>));
    gloo::allreduce(options);
  };
}

void barrier() {
  double nothing = 0;
  sg::detail::all_reduce({&nothing, 1});
}

/// Rank 0's time for one of `repeats` sums, until all ranks have finished.
double microseconds(const Sum& sum, std::span<double> values, int repeats) {
  std::ranges::fill(values, 1.0);
  barrier();
  const auto start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < repeats; ++repeat) sum(values);
  barrier();
  return sg::broadcast(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count()) /
         repeats;
}

} // namespace

int main(int argc, char** argv) {
  const sg::Context context(argc, argv);
  const bool is_mpi = sg::detail::choose_transport(true, true) == sg::detail::TransportKind::mpi;
  const Sum sums[] = {sg::detail::all_reduce, is_mpi ? sum_with_mpi : sum_with_gloo(argv[1])};
  for (int argument = 2; argument < argc; ++argument) {
    std::vector<double> values(std::stoul(argv[argument]) / sizeof(double));
    microseconds(sums[1], values, 1);
    const int repeats = static_cast<int>(std::clamp(20'000 / microseconds(sums[0], values, 2), 1.0, 400.0));
    // In turns, so that both meet the same noise.
    std::array<std::array<double, 7>, 2> times{};
    for (std::size_t turn = 0; turn < times[0].size(); ++turn)
      for (const int which : {0, 1}) times[which][turn] = microseconds(sums[which], values, repeats);
    for (auto& each : times) std::ranges::sort(each);
    if (sg::rank() == 0) std::printf("%s %f %f\n", argv[argument], times[0][3], times[1][3]);
  }
}
