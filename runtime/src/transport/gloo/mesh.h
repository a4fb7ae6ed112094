// Gloo's connections between every two ranks.
#pragma once

#include "transport/gloo/rendezvous.h"

#include <gloo/common/error.h>
#include <gloo/transport/context.h>
#include <gloo/transport/device.h>

namespace shardgrad::detail {

/// A wait that times out in Gloo closes every connection, so the watch keeps the time instead.
inline constexpr std::chrono::milliseconds for_ever = std::chrono::years(10);

class Mesh {
public:
  using Buffer = std::unique_ptr<gloo::transport::UnboundBuffer>;

  /// Collective. Throws std::runtime_error if the job cannot start.
  explicit Mesh(const Launch& launch);

  int rank() const { return context_->rank; }
  int size() const { return context_->size; }
  const std::string& host_of(int rank) const { return rendezvous_.hosts()[rank]; }

  /// For sending or receiving that memory. Those throw gloo::Exception once the other rank's connection has closed.
  Buffer buffer(const void* memory, std::size_t size) const {
    return context_->createUnboundBuffer(const_cast<void*>(memory), size);
  }

private:
  Rendezvous rendezvous_;
  std::shared_ptr<gloo::transport::Device> device_;
  std::shared_ptr<gloo::transport::Context> context_;
};

} // namespace shardgrad::detail
