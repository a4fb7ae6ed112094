#include "hydrology/store.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace hydrology {
namespace {

class Soil : public Store {
public:
  Soil(double capacity, double evaporation) : capacity_(capacity), evaporation_(evaporation), water_(capacity / 2) {}

  // The wetter it is, the less it takes up and the more it loses to the air.
  double step(double inflow, const Weather& weather) override {
    const double absorbed = (capacity_ - water_) * -std::expm1(-inflow / capacity_);
    water_ = (water_ + absorbed) * std::exp(-evaporation_ * std::max(weather.temperature, 0.0) / capacity_);
    return inflow - absorbed;
  }

private:
  double capacity_, evaporation_, water_;
};

} // namespace

std::unique_ptr<Store> make_soil(double capacity, double evaporation) {
  if (capacity <= 0) throw std::invalid_argument("the soil must hold some water");
  return std::make_unique<Soil>(capacity, evaporation);
}

} // namespace hydrology
