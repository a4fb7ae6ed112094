#include "support/forks.h"

#include <fstream>
#include <pthread.h>
#include <sstream>
#include <string>

namespace shardgrad::detail {
namespace {

unsigned forks_seen = 0;

// Only the kernel knows of a fork that came before the first question, as when a Python worker imports a module.
bool kernel_saw_fork() {
  constexpr unsigned long forked_without_exec = 0x40;
  constexpr int fields_before_flags = 6;
  std::string text;
  std::getline(std::ifstream("/proc/self/stat"), text, '\0');
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  for (int i = 0; i < fields_before_flags; ++i) fields >> text;
  unsigned long flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

} // namespace

unsigned fork_depth() {
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { ++forks_seen; });
  return forks_seen;
}

bool is_forked() {
  if (fork_depth() > 0) return true;
  static const bool from_the_start = kernel_saw_fork();
  return from_the_start;
}

} // namespace shardgrad::detail
