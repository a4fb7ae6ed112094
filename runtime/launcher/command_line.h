#pragma once

#include <string>
#include <variant>

namespace shardgrad::launcher {

/// What the user asked for.
struct Plan {
  int ranks_here = 1;
  int hosts = 1;
  int host_rank = 0;
  /// Empty for a job on this host alone, at any free port.
  std::string master_address;
  int master_port = 0;
  std::string job;
  bool prefixes = true;
  /// The program and its arguments, ending with a null.
  char** command = nullptr;
};

/// A plan, or the text to print for --help or --version. Throws std::invalid_argument for a mistake.
std::variant<Plan, std::string> read_command_line(int argc, char** argv);

} // namespace shardgrad::launcher
