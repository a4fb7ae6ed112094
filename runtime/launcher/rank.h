#pragma once

#include "command_line.h"
#include "relay.h"

#include <array>
#include <optional>

namespace shardgrad::launcher {

/// One process, in a session of its own, so that signals reach its children too and a terminal's come only once.
class Rank {
public:
  struct Ending {
    /// As a shell gives it.
    int status;
    std::string description;
  };

  /// Throws std::system_error if the program cannot be run.
  Rank(const Plan& plan, int place_on_host);

  int number() const { return number_; }
  pid_t process() const { return process_; }
  std::array<Relay, 2>& outputs() { return outputs_; }

  void signal(int number) const;
  /// Nothing while it runs. It does not reap the process, so that its ID cannot pass to another.
  std::optional<Ending> ending() const;

private:
  int number_;
  std::array<Relay, 2> outputs_;
  pid_t process_ = 0;
};

} // namespace shardgrad::launcher
