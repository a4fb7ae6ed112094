#include "hydrology/store.h"

namespace hydrology {
namespace {

class Reservoir : public Store {
public:
  double step(double inflow, const Weather& /*weather*/) final {
    water_ += inflow;
    const double outflow = part_released(water_) * water_;
    water_ -= outflow;
    return outflow;
  }

private:
  virtual double part_released(double water) const = 0;

  double water_ = 0;
};

class Aquifer : public Reservoir {
public:
  explicit Aquifer(double days) : days_(days) {}

private:
  double part_released(double /*water*/) const override { return 1 / (1 + days_); }

  double days_;
};

class Channel : public Reservoir {
public:
  explicit Channel(double depth) : depth_(depth) {}

private:
  double part_released(double water) const override { return water / (water + depth_); }

  double depth_;
};

} // namespace

std::unique_ptr<Store> make_aquifer(double days) { return std::make_unique<Aquifer>(days); }
std::unique_ptr<Store> make_channel(double depth) { return std::make_unique<Channel>(depth); }

} // namespace hydrology
