#pragma once

#include "hydrology/weather.h"

#include <memory>

namespace hydrology {

/// Somewhere that holds water on its way to the river.
class Store {
public:
  virtual ~Store() = default;
  /// Takes in a day's water, and returns what it lets go.
  virtual double step(double inflow, const Weather& weather) = 0;
};

/// `melt` is in millimetres for each degree and day.
std::unique_ptr<Store> make_snowpack(double melt);
/// `evaporation` is in millimetres for each degree and day, when the soil is full.
std::unique_ptr<Store> make_soil(double capacity, double evaporation);
/// Lets go a fixed part of what it holds. `days` is how long water stays, on average.
std::unique_ptr<Store> make_aquifer(double days);
/// Drains faster as it fills. It lets go half of what it holds when that is `depth`.
std::unique_ptr<Store> make_channel(double depth);

} // namespace hydrology
