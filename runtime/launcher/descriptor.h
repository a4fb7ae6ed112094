#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace shardgrad::launcher {

/// Passes on what a system call returned, or throws if that is a failure.
inline int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

private:
  int number_;
};

} // namespace shardgrad::launcher
