#pragma once

#include "hydrology/weather.h"

#include <memory>

namespace hydrology {

/// store.h says what most of these mean.
struct Properties {
  double melt, soil_capacity, evaporation, aquifer_days, channel_depth;
  double seepage; ///< what goes to the aquifer, for each millimetre that goes to the channel
};

/// The land that drains to one river gauge.
class Catchment {
public:
  explicit Catchment(const Properties& properties);
  ~Catchment();

  /// Runs one day, and returns the flow at the gauge.
  double step(const Weather& weather);

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace hydrology
