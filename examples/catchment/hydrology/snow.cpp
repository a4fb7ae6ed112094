#include "hydrology/store.h"

#include <cmath>

namespace hydrology {
namespace {

// A catchment has a range of heights, so it does not all freeze at once.
double frozen_part(double temperature) { return 1 / (1 + std::exp(temperature)); }

class Snowpack : public Store {
public:
  explicit Snowpack(double melt) : melt_(melt) {}

  double step(double inflow, const Weather& weather) override {
    const double snowfall = frozen_part(weather.temperature) * inflow;
    depth_ += snowfall;
    if (weather.temperature <= 0) return inflow - snowfall;
    const double potential = melt_ * weather.temperature;
    const double melted = depth_ * potential / (depth_ + potential);
    depth_ -= melted;
    return inflow - snowfall + melted;
  }

private:
  double melt_;
  double depth_ = 0;
};

} // namespace

std::unique_ptr<Store> make_snowpack(double melt) { return std::make_unique<Snowpack>(melt); }

} // namespace hydrology
