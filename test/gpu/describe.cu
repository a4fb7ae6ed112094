// Prints the first GPU's name, and the bytes a second that its memory can deliver.
#include <cstdio>

int main() {
  cudaDeviceProp properties{};
  int kilohertz = 0;
  if (const cudaError_t error = cudaGetDeviceProperties(&properties, 0); error != cudaSuccess)
    return std::fprintf(stderr, "There is no GPU: %s\n", cudaGetErrorString(error)), 1;
  cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, 0);
  std::printf("%s\n%.0f\n", properties.name, 2e3 * kilohertz * properties.memoryBusWidth / 8);
}
