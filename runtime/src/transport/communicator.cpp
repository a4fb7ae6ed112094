// A message starts with an envelope. Short contents share its message, and long ones follow in pieces.
#include "transport/communicator.h"

#include "support/environment.h"
#include "transport/zero_runs.h"

#include <shardgrad/support/codec.h>
#include <shardgrad/support/hash.h>

#include <algorithm>

namespace shardgrad::detail {
namespace {

constexpr std::size_t smallest_message_limit = 64;
/// Shorter messages are not searched for zeros.
constexpr std::size_t packing_threshold = 4000;
/// A stencil waits for each edge in turn, so a copy costs less than a second message.
constexpr std::size_t capacity_among_partners = 65000;
/// In place of a digest, which is odd.
constexpr std::uint64_t disagreement = 0;

std::size_t message_limit(std::size_t largest_message) {
  const std::size_t chosen = count_from_environment("SG_MESSAGE_LIMIT");
  return chosen == 0 ? largest_message : std::clamp(chosen, smallest_message_limit, largest_message);
}

Span span_of(Collective collective) { return collective >= Collective::runs ? Span::partners : Span::all_ranks; }

template <class F> void timed(bool enabled, std::chrono::steady_clock::duration& total, F action) {
  if (!enabled) return action();
  const auto start = std::chrono::steady_clock::now();
  action();
  total += std::chrono::steady_clock::now() - start;
}

} // namespace

struct Communicator::Envelope {
  std::uint64_t size;
  /// The length of the pieces that follow, or 0 if the contents are enclosed.
  std::uint32_t piece;
  std::uint32_t is_packed;
  std::uint64_t digest;
};

Communicator::Communicator(Membership::Handle membership)
    : membership_(std::move(membership)), rank_(membership_ ? membership_->rank() : 0),
      size_(membership_ ? membership_->size() : 1), placement_(rank_, size_) {
  if (!membership_) return;
  sizes_ = membership_->message_sizes();
  sizes_.largest = message_limit(sizes_.largest);
  incoming_.resize(std::max(capacity_among_partners, sizes_.short_message));
}

void Communicator::begin(Collective collective, std::uint64_t shape) {
  if (collective != Collective::shift && !is_settled()) settle();
  if (span_of(collective) == Span::partners) calls_.postpone_claims();
  Hash hash;
  hash.add(static_cast<std::uint64_t>(collective));
  hash.add(shape);
  if (collective != Collective::explain) hash.add(calls_.digest());
  collective_ = collective;
  digest_ = hash.value() | 1;
  disagrees_ = is_bare_ = false;
  if (size_ > 1) membership_->begin_collective(calls_.outermost(), span_of(collective));
}

void Communicator::post(int to, Channel channel, std::span<const std::byte> bytes) {
  is_sending_ = true;
  ++counters_.messages;
  counters_.bytes += bytes.size();
  counters_.largest_message = std::max(counters_.largest_message, bytes.size());
  membership_->begin_send(to, channel, bytes);
}

void Communicator::await(int from, Channel channel, std::span<std::byte> bytes) {
  timed(measures_waiting_, counters_.waiting, [&] { membership_->receive(from, channel, bytes); });
}

void Communicator::post_in_pieces(int to, Channel channel, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += sizes_.largest)
    post(to, channel, bytes.subspan(done, std::min(sizes_.largest, bytes.size() - done)));
}

void Communicator::await_in_pieces(int from, Channel channel, std::span<std::byte> bytes, std::size_t piece) {
  for (std::size_t done = 0; done < bytes.size(); done += piece)
    await(from, channel, bytes.subspan(done, std::min(piece, bytes.size() - done)));
}

Bytes& Communicator::next_outgoing() {
  if (outgoing_in_use_ == outgoing_.size()) outgoing_.emplace_back();
  Bytes& buffer = outgoing_[outgoing_in_use_++];
  buffer.clear();
  return buffer;
}

void Communicator::begin_send(int to, std::span<const std::byte> bytes, Channel channel) {
  if (is_bare_) return post_in_pieces(to, channel, bytes);
  if (disagrees_) bytes = {};
  const bool packs = collective_ <= Collective::combine && bytes.size() > packing_threshold && is_mostly_zeros(bytes);
  if (packs) {
    Bytes& packed = next_outgoing();
    pack_zero_runs(bytes, packed);
    bytes = packed.view();
  }
  const std::size_t capacity = span_of(collective_) == Span::partners ? incoming_.size() : sizes_.short_message;
  const bool enclosed = sizeof(Envelope) + bytes.size() <= std::min(capacity, sizes_.largest);
  Bytes& first = next_outgoing();
  encode(first, Envelope{bytes.size(), static_cast<std::uint32_t>(enclosed ? 0 : sizes_.largest), packs,
                         disagrees_ ? disagreement : digest_});
  if (enclosed) first.append(bytes.data(), bytes.size());
  post(to, channel, first.view());
  if (!enclosed) post_in_pieces(to, channel, bytes);
}

void Communicator::finish_sends() {
  if (!std::exchange(is_sending_, false)) return;
  timed(measures_waiting_, counters_.waiting, [&] { membership_->finish_sends(); });
  outgoing_in_use_ = 0;
}

std::optional<Communicator::Envelope> Communicator::receive_envelope(int from, Channel channel) {
  await(from, channel, {incoming_.data(), incoming_.size()});
  const auto envelope = decoded<Envelope>(incoming_);
  disagrees_ |= envelope.digest != digest_;
  if (!disagrees_) return envelope;
  if (span_of(collective_) == Span::partners) // The other ranks cannot be told.
    membership_->abort("ranks " + std::to_string(from) + " and " + std::to_string(rank_) +
                       " reached different operations, or different sizes, within " + calls_.outermost());
  Bytes dropped;
  dropped.resize(std::min<std::size_t>(envelope.size, envelope.piece));
  for (std::size_t done = 0; envelope.piece != 0 && done < envelope.size; done += envelope.piece)
    await(from, channel, {dropped.data(), dropped.size()});
  return std::nullopt;
}

void Communicator::receive_contents(int from, Channel channel, const Envelope& envelope, std::span<std::byte> bytes) {
  if (envelope.piece == 0) std::copy_n(incoming_.data() + sizeof(Envelope), bytes.size(), bytes.data());
  else await_in_pieces(from, channel, bytes, envelope.piece);
}

void Communicator::receive_into(int from, Channel channel, FunctionRef<std::span<std::byte>(std::size_t)> place) {
  const std::optional<Envelope> envelope = receive_envelope(from, channel);
  if (!envelope) return;
  if (envelope->is_packed == 0) return receive_contents(from, channel, *envelope, place(envelope->size));
  Bytes packed;
  packed.resize(envelope->size);
  receive_contents(from, channel, *envelope, {packed.data(), packed.size()});
  unpack_zero_runs(packed, place(unpacked_size(packed)));
}

void Communicator::receive(int from, Bytes& bytes) {
  bytes.clear();
  receive_into(from, Channel::collective, [&](std::size_t size) {
    bytes.resize(size);
    return std::span(bytes.data(), size);
  });
}

void Communicator::receive_exactly(int from, std::span<std::byte> bytes, Channel channel) {
  if (is_bare_) return await_in_pieces(from, channel, bytes, sizes_.largest);
  receive_into(from, channel, [&](std::size_t size) {
    if (size != bytes.size())
      membership_->abort("ranks " + std::to_string(from) + " and " + std::to_string(rank_) +
                         " expected messages of different lengths in " + calls_.outermost());
    return bytes;
  });
}

void Communicator::settle() {
  for (const Expected& each : expected_) {
    collective_ = each.collective;
    digest_ = each.digest;
    receive_exactly(each.from, each.bytes);
  }
  expected_.clear();
  finish_sends();
  kept_.clear();
}

} // namespace shardgrad::detail
