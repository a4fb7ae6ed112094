#include "messages/exchange.h"

#include <stdexcept>

namespace shardgrad::detail {

void Post::note_fault(const char* where, const std::string& text) {
  if (fault.empty())
    fault = "shardgrad: " + std::string(where) + "on rank " + std::to_string(channel->rank()) + ", " + text;
}

void Post::note_lost_derivative(const char* where) {
  note_fault(where, "this message carries a derivative to a rank that does not expect one; receive it in the same "
                    "call of the entry point, on a rank of the Context, into a local double* or float*");
}

void Exchange::extend(FunctionRef<void()> plan) {
  try {
    if (obstacle_.empty()) plan();
  } catch (const std::invalid_argument& problem) {
    return give_up(problem.what());
  }
  if (!itinerary.carry_tangents(*post.channel, buffers_.without_values(), site.where))
    post.note_lost_derivative(site.where);
}

void Exchange::give_up(std::string reason) {
  obstacle_ = "cannot differentiate this call of MPI: " + std::move(reason);
  itinerary = {};
  const Layers tangents = buffers_.without_values();
  if (is_journaled_ || tangents.has_any(Side::sent) || tangents.has_any(Side::received))
    post.note_fault(site.where, obstacle_);
  record(shadows_);
}

void Exchange::require_success(int status) const {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, ' ');
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw std::runtime_error("shardgrad: " + std::string(site.where) + text.substr(0, static_cast<std::size_t>(length)));
}

void Exchange::finish() {
  if (is_journaled_) received_ = itinerary.copy_received(buffers_);
}

void Exchange::record(Layers shadows) {
  shadows_ = std::move(shadows);
  if (!obstacle_.empty() && (shadows_.has_any(Side::sent) || shadows_.has_any(Side::received)))
    post.note_fault(site.where, obstacle_);
}

void Exchange::send_cotangents() const {
  if (!itinerary.carry_cotangents(*post.channel, shadows_)) post.note_lost_derivative(site.where);
}

// A cotangent leaves where its value arrived, and is awaited where that left. So the order of events is reversed
// exactly.
void Exchange::transpose() {
  for (const Exchange* receive : completed) receive->send_cotangents();
  if (site.routine != Routine::Irecv) send_cotangents();
}

} // namespace shardgrad::detail
