// What the parts of the stand-in share.
#pragma once

#include <cstddef>

namespace stand_in {

/// While one lives, the device's memory, or this part of it, can be touched. At any other time that is a segmentation
/// fault.
class DeviceAccess {
public:
  DeviceAccess();
  DeviceAccess(const void* memory, std::size_t bytes);
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();

private:
  void* first_page_;
  std::size_t bytes_;
};
bool is_on_device(const void* memory, std::size_t bytes);
/// By this thread, or -1.
int selected_device();

} // namespace stand_in
