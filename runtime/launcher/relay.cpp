#include "relay.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>

namespace shardgrad::launcher {
namespace {

/// A longer line is broken.
constexpr std::size_t longest_line = std::size_t{1} << 20;
/// More than a pipe holds, so it runs out only if a rank has left a process behind that keeps writing.
constexpr int most_last_reads = 256;

void write_all(int destination, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(destination, text.data(), text.size());
    if (written < 0 && errno == EAGAIN) {
      pollfd room{destination, POLLOUT, 0};
      poll(&room, 1, -1);
    } else {
      text.remove_prefix(checked(static_cast<int>(written), "cannot write the ranks' output"));
    }
  }
}

} // namespace

Relay::Relay(int destination, std::string prefix) : destination_(destination), prefix_(std::move(prefix)) {
  // C and Python hold their standard output back, unless it is a terminal.
  termios unchanged{};
  cfmakeraw(&unchanged);
  int ends[2];
  if (destination != STDOUT_FILENO || openpty(&ends[0], &ends[1], nullptr, &unchanged, nullptr) != 0)
    checked(pipe(ends), "cannot make a pipe");
  source_ = Descriptor(ends[0]);
  input_ = Descriptor(ends[1]);
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  fcntl(source(), F_SETFL, O_NONBLOCK);
}

bool Relay::pump() {
  char buffer[16384];
  const ssize_t count = read(source(), buffer, sizeof buffer);
  if (count <= 0) {
    if (count == 0 || errno != EAGAIN) has_ended_ = true;
    return false;
  }
  pending_.append(buffer, count);
  const std::size_t whole_lines = pending_.rfind('\n') + 1;
  pass_on(whole_lines == 0 && pending_.size() > longest_line ? pending_.size() : whole_lines);
  return true;
}

void Relay::drain() {
  for (int reads = 0; reads < most_last_reads && pump();) ++reads;
  pass_on(pending_.size());
}

void Relay::pass_on(std::size_t length) {
  std::string lines;
  for (std::size_t start = 0, end = 0; start < length; start = end) {
    end = std::min(pending_.find('\n', start), length - 1) + 1;
    lines.append(prefix_).append(pending_, start, end - start);
    if (!prefix_.empty() && lines.back() != '\n') lines += '\n';
  }
  pending_.erase(0, length);
  write_all(destination_, lines);
}

} // namespace shardgrad::launcher
