// shardgrad-run: starts one host's ranks of a job that runs without MPI.
#include "job.h"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

int main(int argc, char** argv) {
  using namespace shardgrad::launcher;
  // As shells have them.
  constexpr int misuse = 2, not_found = 127;
  try {
    const std::variant<Plan, std::string> asked = read_command_line(argc, argv);
    if (const Plan* const plan = std::get_if<Plan>(&asked)) return run_job(*plan);
    std::fputs(std::get<std::string>(asked).c_str(), stdout);
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "shardgrad-run: %s. See shardgrad-run --help\n", error.what());
    return misuse;
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe) std::fprintf(stderr, "shardgrad-run: %s\n", error.what());
    return error.code() == std::errc::no_such_file_or_directory ? not_found : EXIT_FAILURE;
  }
}
