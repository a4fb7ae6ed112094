// A mirror is the device's copy of a container's elements, or of their shadows. All are used under the GPU's lock.
#pragma once

#include "device/gpu.h"

#include <shardgrad/device/extents.h>

#include <memory>

namespace shardgrad::detail {

class Mirror {
public:
  /// Where the contents are. `blank` memory has none yet.
  enum class State : unsigned char { on_host, on_both, on_device, blank, zeros };

  const Extent extent;
  /// It is of shadows, which the host may change too.
  const bool changes;

  Mirror(const Extent& extent, std::weak_ptr<const void> owner, State state, ListParts list_parts);
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror() { move_to(State::on_host); }

  bool is_dead() const { return owner_.expired(); }
  bool is_only_on_device() const { return state_ == State::on_device; }
  bool needs_no_upload() const { return state_ != State::on_host && state_ != State::blank; }
  /// Its memory on the device, with nothing in it until `put_on_device`.
  const Buffer& buffer();
  void use(Buffer buffer) { buffer_ = std::move(buffer); }
  void put_on_device();
  void note_written() { move_to(State::on_device); }
  /// Makes it zeros, whatever either side holds.
  void clear();
  /// A failed run has written to it, so whatever the host has is what counts.
  void note_spoilt() { move_to(state_ == State::on_both || is_only_on_device() ? State::on_host : state_); }
  void put_on_host();
  void expect_parts(ListParts list_parts) { list_parts_ = list_parts; }
  /// The windows on what its elements own, which is uploaded once too.
  WindowTable parts();

private:
  void move_to(State state);

  std::weak_ptr<const void> owner_;
  State state_ = State::on_host;
  ListParts list_parts_;
  bool has_parts_ = false;
  bool host_needs_clearing_ = false; // if it takes over zeros
  Buffer buffer_, parts_, part_windows_;
};

/// Does nothing if that memory has a mirror already.
void add_mirror(const Extent& extent, const std::shared_ptr<const void>& owner, Mirror::State state,
                ListParts list_parts = nullptr);
std::shared_ptr<Mirror> mirror_at(std::uintptr_t address);
/// Frees those whose containers are gone.
void drop_dead_mirrors();

/// Uploads many small extents as one, and appends a window on each.
Buffer upload_packed(std::span<const Extent> extents, std::vector<Window>& windows);

} // namespace shardgrad::detail
