#include "hydrology/catchment.h"

#include "hydrology/store.h"

#include <vector>

namespace hydrology {

struct Catchment::Parts {
  std::vector<std::unique_ptr<Store>> layers; // from the top down
  std::unique_ptr<Store> aquifer, channel;
  double part_seeping = 0;
};

Catchment::Catchment(const Properties& properties) : parts_(std::make_unique<Parts>()) {
  parts_->layers.push_back(make_snowpack(properties.melt));
  parts_->layers.push_back(make_soil(properties.soil_capacity, properties.evaporation));
  parts_->aquifer = make_aquifer(properties.aquifer_days);
  parts_->channel = make_channel(properties.channel_depth);
  parts_->part_seeping = properties.seepage / (1 + properties.seepage);
}

Catchment::~Catchment() = default;

double Catchment::step(const Weather& weather) {
  double water = weather.precipitation;
  for (const std::unique_ptr<Store>& layer : parts_->layers) water = layer->step(water, weather);
  const double seeping = parts_->part_seeping * water;
  return parts_->aquifer->step(seeping, weather) + parts_->channel->step(water - seeping, weather);
}

} // namespace hydrology
