#include "command_line.h"

#include <getopt.h>

#include <charconv>
#include <stdexcept>

namespace shardgrad::launcher {
namespace {

constexpr const char* help = R"(usage: shardgrad-run [OPTION...] PROGRAM [ARGUMENT...]

Starts this host's ranks of a job that runs without MPI. For several hosts, run it once on each.

  -n N                   ranks on this host, the same on each (default 1)
  --hosts H              hosts in the job (default 1)
  --host-rank K          this host's number, from 0
  --master ADDRESS:PORT  where the others reach host 0 (default: a free port on loopback)
  --job NAME             turn away the ranks of jobs with another name
  --no-prefix            do not put "[RANK] " in front of each line of output
  --help, --version

It forwards signals, ends all ranks when one fails, and exits with the status of the first failure.
Traffic between ranks is not encrypted.
)";

constexpr int most_ranks = 32768, highest_port = 65535;

int number(const std::string& what, const std::string& text, int least, int most) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && least <= value && value <= most) return value;
  throw std::invalid_argument(what + " is '" + text + "'; it must be a whole number from " + std::to_string(least) +
                              " to " + std::to_string(most));
}

void read_master(const std::string& text, Plan& plan) {
  const std::size_t colon = text.rfind(':');
  std::string address = text.substr(0, colon);
  const bool has_brackets = address.starts_with('[') && address.ends_with(']');
  if (has_brackets) address = address.substr(1, address.size() - 2);
  if (colon == std::string::npos || address.empty() || (!has_brackets && address.find(':') != std::string::npos))
    throw std::invalid_argument("--master is '" + text + "'; it must be ADDRESS:PORT, or [ADDRESS]:PORT for IPv6");
  plan.master_address = address;
  plan.master_port = number("the port of --master", text.substr(colon + 1), 1, highest_port);
}

} // namespace

std::variant<Plan, std::string> read_command_line(int argc, char** argv) {
  constexpr option options[] = {
      {"hosts", required_argument, nullptr, 'H'},  {"host-rank", required_argument, nullptr, 'K'},
      {"master", required_argument, nullptr, 'M'}, {"job", required_argument, nullptr, 'J'},
      {"no-prefix", no_argument, nullptr, 'P'},    {"help", no_argument, nullptr, 'h'},
      {"version", no_argument, nullptr, 'V'},      {}};
  Plan plan;
  const char* host_rank = nullptr;
  // The + stops at the program's name, and the : keeps getopt from printing.
  for (int at = optind, flag = 0; (flag = getopt_long(argc, argv, "+:n:h", options, nullptr)) != -1; at = optind) {
    switch (flag) {
    case 'n': plan.ranks_here = number("-n", optarg, 1, most_ranks); break;
    case 'H': plan.hosts = number("--hosts", optarg, 1, most_ranks); break;
    case 'K': host_rank = optarg; break;
    case 'M': read_master(optarg, plan); break;
    case 'J': plan.job = optarg; break;
    case 'P': plan.prefixes = false; break;
    case 'h': return help;
    case 'V': return "shardgrad-run " SHARDGRAD_VERSION "\n";
    case ':': throw std::invalid_argument(std::string(argv[at]) + " needs a value");
    default: throw std::invalid_argument("there is no option '" + std::string(argv[at]) + "'");
    }
  }
  if (plan.hosts > 1 && (!host_rank || plan.master_address.empty()))
    throw std::invalid_argument("--hosts needs --host-rank and --master");
  if (host_rank)
    plan.host_rank =
        number("with --hosts " + std::to_string(plan.hosts) + ", --host-rank", host_rank, 0, plan.hosts - 1);
  if (optind == argc) throw std::invalid_argument("there is no program to run");
  plan.command = argv + optind;
  return plan;
}

} // namespace shardgrad::launcher
