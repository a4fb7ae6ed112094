#include "transport/gloo/launch.h"

#include "support/environment.h"
#include "support/process.h"

#include <shardgrad/support/hash.h>

#include <limits>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

constexpr int default_join_seconds = 120, default_silence_seconds = 60, most_seconds = 1'000'000;
constexpr int highest_port = 65535;
/// Below those that Linux gives to outgoing connections, and below torchrun's default.
constexpr int first_derived_port = 20000, derived_ports = 9000;

std::string variable(const char* name) { return std::string(text_from_environment(name)); }

[[noreturn]] void throw_unset(const std::string& name) {
  throw std::invalid_argument("shardgrad: " + name + " is not set; ranks that talk through Gloo need RANK, " +
                              "WORLD_SIZE, MASTER_ADDR and MASTER_PORT, as shardgrad-run and torchrun set them");
}

/// Of a list such as "node[07-09,12],other".
std::string first_slurm_host(const std::string& list) {
  std::string host;
  for (std::size_t at = 0; at < list.size() && list[at] != ','; ++at) {
    if (list[at] != '[') {
      host += list[at];
      continue;
    }
    host += list.substr(at + 1, list.find_first_of(",-]", at) - at - 1);
    at = std::min(list.find(']', at), list.size());
  }
  return host;
}

std::string job_name(bool is_slurm_task) {
  if (std::string name = variable("SG_JOB"); !name.empty()) return name;
  if (is_slurm_task) return variable("SLURM_JOB_ID") + "." + variable("SLURM_STEP_ID");
  return variable("TORCHELASTIC_RUN_ID");
}

std::uint16_t master_port(bool is_slurm_task, std::uint64_t job) {
  if (const auto port = number_from_environment("SG_PORT", 1, highest_port)) return *port;
  const std::optional<int> port = number_from_environment("MASTER_PORT", 1, highest_port);
  // torchrun itself listens on MASTER_PORT, and Slurm names none.
  if (port && variable("TORCHELASTIC_RUN_ID").empty()) return *port;
  if (!port && !is_slurm_task) throw_unset("MASTER_PORT");
  return first_derived_port + job % derived_ports;
}

} // namespace

Launch launch_from_environment(bool same_binary) {
  constexpr int most = std::numeric_limits<int>::max();
  const bool is_slurm_task = variable("RANK").empty() && !variable("SLURM_STEP_NUM_TASKS").empty();
  Launch launch;

  std::optional<int> ranks = number_from_environment("WORLD_SIZE", 1, most);
  if (!ranks) ranks = number_from_environment("SLURM_STEP_NUM_TASKS", 1, most);
  if (!ranks) throw_unset("WORLD_SIZE");
  launch.ranks = *ranks;
  const std::optional<int> rank = number_from_environment(is_slurm_task ? "SLURM_PROCID" : "RANK", 0, *ranks - 1);
  if (!rank) throw_unset("RANK");
  launch.rank = *rank;

  launch.master = variable("MASTER_ADDR");
  if (launch.master.empty()) launch.master = first_slurm_host(variable("SLURM_STEP_NODELIST"));
  if (launch.master.empty()) throw_unset("MASTER_ADDR");

  Hash job;
  job.add_text(job_name(is_slurm_task));
  job.add(count_from_environment("MASTER_PORT"));
  launch.job = job.value();
  launch.port = master_port(is_slurm_task, launch.job);
  launch.binary = same_binary ? binary_fingerprint() | 1 : 0;

  launch.join_timeout =
      std::chrono::seconds(number_from_environment("SG_JOIN_TIMEOUT", 1, most_seconds).value_or(default_join_seconds));
  launch.silence_timeout =
      std::chrono::seconds(number_from_environment("SG_TIMEOUT", 1, most_seconds).value_or(default_silence_seconds));
  return launch;
}

} // namespace shardgrad::detail
