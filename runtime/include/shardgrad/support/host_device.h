#pragma once

/// Marks a function that GPU kernels call too.
#ifdef __CUDACC__
#define SG_HOST_DEVICE __host__ __device__
#else
#define SG_HOST_DEVICE
#endif
