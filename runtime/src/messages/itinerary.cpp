#include "messages/itinerary.h"

#include "support/doubles.h"

namespace shardgrad::detail {
namespace {

Parcel read_layers(const Region& region, const Layers& layers, Side side) {
  Parcel parcel;
  for (std::size_t k = 0; k < layers.size() && layers.has_any(side); ++k) region.read(layers.at(k, side), parcel.reals);
  return parcel;
}

void add_parcel(Parcel& total, const Parcel& term) {
  if (total.reals.size() < term.reals.size()) total.reals.resize(term.reals.size());
  add_doubles(std::span(total.reals).first(term.reals.size()), term.reals.data());
  total.is_marked |= term.is_marked;
}

// Calls `visit(buffer, reals)` for each layer that is not data.
void for_each_layer(const Region& region, const Layers& layers, Side side, Parcel& parcel, auto visit) {
  parcel.reals.resize(region.size() * layers.size());
  for (std::size_t k = 0; k < layers.size(); ++k)
    if (void* const buffer = layers.at(k, side)) visit(buffer, parcel.reals.data() + k * region.size());
}

} // namespace

void* Layers::at(std::size_t layer, Side side) const {
  return const_cast<void*>(pointers_[2 * layer + static_cast<std::size_t>(side)]);
}

bool Layers::has_any(Side side) const {
  for (std::size_t k = 0; k < size(); ++k)
    if (at(k, side)) return true;
  return false;
}

void Itinerary::leave_out_uncounted(Parcel& parcel) const {
  for (std::size_t i = 0; i < parcel.reals.size() && !counted.empty(); ++i)
    if (!counted[i % counted.size()]) parcel.reals[i] = 0;
}

bool Itinerary::carry_tangents(SideChannel& channel, const Layers& tangents, const char* where) {
  if (tangents.size() == 0) return true;
  Parcel parcel;
  bool is_whole = true;
  for (const auto& [kind, side, region, link] : std::span(steps_).subspan(std::exchange(carried_, steps_.size()))) {
    if (kind == Step::load) {
      parcel = read_layers(region, tangents, side);
      parcel.is_marked = !parcel.reals.empty();
      leave_out_uncounted(parcel);
    } else if (kind == Step::store) {
      is_whole &= !parcel.is_marked || tangents.has_any(side);
      for_each_layer(region, tangents, side, parcel,
                     [&to = region](void* buffer, const double* reals) { to.write(buffer, reals); });
    } else if (kind == Step::send) {
      if (parcel.is_marked) link.envelope->carrier = where;
      if (link.envelope->is_paired) channel.send(link.peer(), link.key, parcel);
    } else {
      if (kind == Step::receive) parcel = {};
      const auto arrived = link.envelope->is_paired ? channel.receive(link.peer(), link.key, true) : std::nullopt;
      arrived ? add_parcel(parcel, *arrived) : link.envelope->give_up();
    }
  }
  return is_whole;
}

bool Itinerary::carry_cotangents(SideChannel& channel, const Layers& shadows) const {
  Parcel parcel;
  bool is_whole = true;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    const Region& region = step->region;
    const Link& link = step->link;
    if (step->kind == Step::store) {
      add_parcel(parcel, read_layers(region, shadows, step->side));
      parcel.is_marked |= region.size() > 0 && !shadows.has_any(step->side);
      for (std::size_t k = 0; k < shadows.size(); ++k)
        if (void* const shadow = shadows.at(k, step->side)) region.clear(shadow);
    } else if (step->kind == Step::load) {
      is_whole &= !parcel.is_marked || region.size() == 0 || !shadows.has_any(step->side);
      leave_out_uncounted(parcel);
      for_each_layer(region, shadows, step->side, parcel,
                     [&](void* shadow, const double* reals) { region.add(shadow, reals); });
      parcel = {};
    } else if (step->kind == Step::send) {
      const auto arrived = link.envelope->is_paired ? channel.receive(link.peer(), link.key, false) : std::nullopt;
      add_parcel(parcel, arrived.value_or(Parcel{.reals = {}, .is_marked = true}));
    } else {
      if (link.envelope->is_paired) channel.send(link.peer(), link.key, parcel);
      if (step->kind == Step::receive) parcel = {};
    }
  }
  return is_whole;
}

std::vector<double> Itinerary::copy_received(const Layers& layers) const {
  std::vector<double> copy;
  for (const Step& step : steps_)
    for (std::size_t k = 0; k < layers.size() && step.kind == Step::store; ++k)
      step.region.read(layers.at(k, Side::received), copy);
  return copy;
}

void Itinerary::restore_received(const Layers& layers, std::span<const double> copy) const {
  for (const Step& step : steps_)
    for (std::size_t k = 0; k < layers.size() && step.kind == Step::store; ++k) {
      if (void* const buffer = layers.at(k, Side::received)) step.region.write(buffer, copy.data());
      copy = copy.subspan(step.region.size());
    }
}

} // namespace shardgrad::detail
