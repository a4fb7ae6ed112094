// Names, addresses and routes.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>

namespace shardgrad::detail {

/// Its functions throw std::runtime_error with the system's reason.
class Endpoint {
public:
  /// An IPv4 address if the name has one, so that all ranks choose alike.
  Endpoint(const std::string& name, std::uint16_t port);

  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t length() const { return length_; }
  /// In numbers.
  std::string host() const;
  std::uint16_t port() const { return port_; }

  /// The address of this host from which the endpoint is reached. It sends nothing.
  std::string source_host() const;

private:
  sockaddr_storage address_{};
  socklen_t length_ = 0;
  std::uint16_t port_;
};

} // namespace shardgrad::detail
