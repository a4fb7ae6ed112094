// Passes a rank's output on in whole lines, so that those of different ranks never mix.
#pragma once

#include "descriptor.h"

#include <string>

namespace shardgrad::launcher {

class Relay {
public:
  /// To the launcher's own STDOUT_FILENO or STDERR_FILENO.
  Relay(int destination, std::string prefix);

  /// The end for the rank to write to.
  Descriptor take_input() { return std::move(input_); }
  /// To poll. It is -1 once the rank has closed its end.
  int source() const { return has_ended_ ? -1 : source_.get(); }

  /// Passes on some of what has come, and returns whether any had. Throws std::system_error if that cannot be written.
  bool pump();
  /// Passes on the rest, even if it ends within a line.
  void drain();

private:
  void pass_on(std::size_t length);

  int destination_;
  std::string prefix_;
  Descriptor source_, input_;
  bool has_ended_ = false; // The source stays open, since closing a terminal would hang up on the rank.
  std::string pending_;
};

} // namespace shardgrad::launcher
