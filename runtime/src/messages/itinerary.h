// What one rank does in a call of MPI, as linear steps on one parcel. Tangents take them in order, and cotangents take
// their transposes, last first. So each routine is written once.
#pragma once

#include "messages/ledger.h"
#include "messages/region.h"

namespace shardgrad::detail {

enum class Side : unsigned char { sent, received };

/// The buffers of a call for the values, their tangents or their cotangents: one on each side, for each layer.
class Layers {
public:
  Layers() = default;
  explicit Layers(std::span<const void* const> pointers) : pointers_(pointers.begin(), pointers.end()) {}

  std::size_t size() const { return pointers_.size() / 2; }
  void* at(std::size_t layer, Side side) const;
  bool has_any(Side side) const;
  Layers without_values() const { return Layers(std::span(pointers_).subspan(2)); }

private:
  std::vector<const void*> pointers_;
};

class Itinerary {
public:
  /// Whether each real that is loaded counts. Empty if all do.
  std::vector<bool> counted;

  // The first two replace the parcel.
  void load(Side side, Region region) { steps_.push_back({Step::load, side, std::move(region)}); }
  void receive(Link link) { steps_.push_back({.kind = Step::receive, .link = link}); }
  void add(Link link) { steps_.push_back({.kind = Step::add, .link = link}); }
  void send(Link link) { steps_.push_back({.kind = Step::send, .link = link}); }
  void store(Region region) { steps_.push_back({Step::store, Side::received, std::move(region)}); }

  // Each returns false if a derivative was lost.
  /// Takes the steps that were added since it last ran.
  bool carry_tangents(SideChannel& channel, const Layers& tangents, const char* where);
  bool carry_cotangents(SideChannel& channel, const Layers& shadows) const;

  /// All that it stores, so that a checkpointed step can run again without its messages.
  std::vector<double> copy_received(const Layers& layers) const;
  void restore_received(const Layers& layers, std::span<const double> copy) const;

private:
  struct Step {
    enum Kind : unsigned char { load, store, send, receive, add };

    Kind kind;
    Side side = Side::sent;
    Region region = {};
    Link link = {};
  };

  void leave_out_uncounted(Parcel& parcel) const;

  std::vector<Step> steps_;
  std::size_t carried_ = 0;
};

} // namespace shardgrad::detail
