#include "support/environment.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {
namespace {

bool is_set(const char* name) { return !text_from_environment(name).empty(); }

/// Or 0.
std::size_t ranks_for_mpi() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE"})
    if (const std::size_t count = count_from_environment(name)) return count;
  return 0;
}

/// Or 0.
std::size_t ranks_for_gloo() {
  return number_from_environment("WORLD_SIZE", 1, std::numeric_limits<int>::max()).value_or(0);
}

} // namespace

std::string_view text_from_environment(const char* name) {
  const char* const text = std::getenv(name);
  return text ? text : "";
}

std::size_t count_from_environment(const char* name) {
  const std::string_view text = text_from_environment(name);
  std::size_t count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return count;
}

std::optional<int> number_from_environment(const char* name, int least, int most) {
  const std::string_view text = text_from_environment(name);
  if (text.empty()) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && least <= number && number <= most) return number;
  throw std::invalid_argument("shardgrad: " + std::string(name) + " is '" + std::string(text) +
                              "'; it must be a whole number from " + std::to_string(least) + " to " +
                              std::to_string(most));
}

Launcher find_launcher() {
  const std::string_view asked = text_from_environment("SG_TRANSPORT");
  if (asked == "gloo" || (asked.empty() && is_set("TORCHELASTIC_RUN_ID"))) return Launcher::gloo;
  if (ranks_for_mpi() != 0 || is_set("PMIX_RANK")) return Launcher::mpi;
  if (has_ranks_for_gloo()) return Launcher::generic;
  return is_set("SLURM_STEP_NUM_TASKS") ? Launcher::slurm : Launcher::none;
}

std::size_t launched_ranks() {
  if (text_from_environment("SG_TRANSPORT") == "none") return 1;
  if (const Launcher launcher = find_launcher(); launcher == Launcher::gloo || launcher == Launcher::generic)
    if (const std::size_t count = ranks_for_gloo()) return count;
  // Slurm's comes last, because mpirun starts its own daemons as a job step.
  if (const std::size_t count = ranks_for_mpi()) return count;
  return std::max<std::size_t>(count_from_environment("SLURM_STEP_NUM_TASKS"), 1);
}

bool has_ranks_for_gloo() { return ranks_for_gloo() > 1; }

std::size_t launched_on_this_machine() {
  return std::max({count_from_environment("OMPI_COMM_WORLD_LOCAL_SIZE"), count_from_environment("MPI_LOCALNRANKS"),
                   count_from_environment("LOCAL_WORLD_SIZE")});
}

std::optional<std::size_t> rank_on_machine() {
  if (find_launcher() == Launcher::gloo && is_set("LOCAL_RANK")) return count_from_environment("LOCAL_RANK");
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "LOCAL_RANK", "SLURM_LOCALID"})
    if (std::getenv(name)) return count_from_environment(name);
  return std::nullopt;
}

} // namespace shardgrad::detail
