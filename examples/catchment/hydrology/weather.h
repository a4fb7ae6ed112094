#pragma once

namespace hydrology {

/// Of one day. Amounts of water are depths in millimetres.
struct Weather {
  double precipitation;
  double temperature; ///< in degrees Celsius
};

} // namespace hydrology
