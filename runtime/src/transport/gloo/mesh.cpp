#include "transport/gloo/mesh.h"

#include <gloo/transport/tcp/device.h>

#include <stdexcept>

namespace shardgrad::detail {

// Each of Gloo's pairs takes the first connection that comes to its port. So they are made only once all ranks are
// here.
Mesh::Mesh(const Launch& launch) : rendezvous_(launch) {
  const auto attempt = [&](const std::string& what, auto action) {
    try {
      action();
    } catch (const std::exception& error) {
      throw std::runtime_error("shardgrad: rank " + std::to_string(launch.rank) + " cannot " + what + ": " +
                               error.what());
    }
  };

  std::vector<std::string> addresses(launch.ranks);
  attempt("listen at " + host_of(launch.rank), [&] {
    device_ = gloo::transport::tcp::CreateDevice(host_of(launch.rank).c_str());
    context_ = device_->createContext(launch.rank, launch.ranks);
    context_->setTimeout(std::chrono::milliseconds(launch.silence_timeout) /
                         5); // Gloo waits five times this to connect.
    for (int peer = 0; peer < size(); ++peer) {
      if (peer == rank()) continue;
      const std::vector<char> address = context_->createPair(peer)->address().bytes();
      addresses[peer].assign(address.begin(), address.end());
    }
  });
  addresses[rank()] = addresses[(rank() + 1) % size()]; // Unused, but of the same length.

  addresses = rendezvous_.exchange(addresses);
  for (int peer = 0; peer < size(); ++peer)
    if (peer != rank())
      attempt("connect to rank " + std::to_string(peer) + " at " + host_of(peer),
              [&] { context_->getPair(peer)->connect({addresses[peer].begin(), addresses[peer].end()}); });
}

} // namespace shardgrad::detail
