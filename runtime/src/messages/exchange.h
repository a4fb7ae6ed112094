// One call of MPI, from its first run to the reverse sweep.
#pragma once

#include "messages/arguments.h"
#include "messages/itinerary.h"

#include <shardgrad/ad/messages.h>
#include <shardgrad/ad/rules.h>

#include <string>

namespace shardgrad::detail {

/// What all the calls of one entry point share.
struct Post {
  std::shared_ptr<SideChannel> channel = SideChannel::of_context();
  Ledger ledger{*channel};
  /// The first fault of this sweep. It waits for the sweep's end, so that all ranks can throw it.
  std::string fault;

  void note_fault(const char* where, const std::string& text);
  void note_lost_derivative(const char* where);
};

class Exchange final : public RuleRecord {
public:
  Post& post;
  const MessageSite site;
  Itinerary itinerary;
  /// For a wait: the receives that it completed, whose cotangents it sends back.
  std::vector<const Exchange*> completed;

  Exchange(Post& post, const MessageSite& site, Layers buffers, bool is_journaled)
      : post(post), site(site), buffers_(std::move(buffers)), is_journaled_(is_journaled) {}

  void* values(Side side) const { return buffers_.at(0, side); }
  Region region(MPI_Datatype type, std::ptrdiff_t first, std::ptrdiff_t count) const {
    return {type, first, count, site.real_size};
  }

  /// Runs `plan`, which adds steps to the itinerary, and then has the tangents take those. If it throws
  /// std::invalid_argument, that is a fault unless the call has only data.
  void extend(FunctionRef<void()> plan);
  /// Throws std::runtime_error unless MPI's call succeeded.
  void require_success(int status) const;
  /// Once all its steps are there.
  void finish();
  /// For a call whose itinerary cannot be known.
  void give_up(std::string reason);

  /// For each run of the call, which is the first or one of a checkpointed step.
  void repeat(const Layers& buffers) const { itinerary.restore_received(buffers, received_); }
  void record(Layers shadows);
  void transpose() override;

private:
  void send_cotangents() const;

  Layers buffers_, shadows_;
  bool is_journaled_;
  std::vector<double> received_;
  std::string obstacle_;
};

} // namespace shardgrad::detail
