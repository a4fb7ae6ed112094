#include "transport/gloo/endpoint.h"

#include <netdb.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

namespace shardgrad::detail {

Endpoint::Endpoint(const std::string& name, std::uint16_t port) : port_(port) {
  addrinfo wanted{}, *found = nullptr;
  wanted.ai_socktype = SOCK_STREAM;
  if (const int error = getaddrinfo(name.c_str(), std::to_string(port).c_str(), &wanted, &found))
    throw std::runtime_error(std::string("its name has no address: ") + gai_strerror(error));
  const addrinfo* chosen = found;
  while (chosen && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (!chosen) chosen = found;
  length_ = chosen->ai_addrlen;
  std::memcpy(&address_, chosen->ai_addr, length_);
  freeaddrinfo(found);
}

std::string Endpoint::host() const {
  char text[NI_MAXHOST] = "";
  getnameinfo(address(), length_, text, sizeof text, nullptr, 0, NI_NUMERICHOST);
  return text;
}

std::string Endpoint::source_host() const {
  // Connecting a datagram socket only chooses its route.
  Endpoint source = *this;
  const int probe = socket(address_.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const bool has_route = probe >= 0 && connect(probe, address(), length_) == 0 &&
                         getsockname(probe, reinterpret_cast<sockaddr*>(&source.address_), &source.length_) == 0;
  const int error = errno;
  if (probe >= 0) close(probe);
  if (!has_route) throw std::runtime_error(std::strerror(error));
  return source.host();
}

} // namespace shardgrad::detail
