#include "device/cublas.h"

#include "support/libraries.h"

#include <stdexcept>
#include <string>

namespace shardgrad::detail {
namespace {

template <class T>
using CublasGemm = int(void* handle, int, int, int, int, int, const T*, const T*, int, const T*, int, const T*, T*,
                       int);

struct Cublas {
  void* library = open_library({"libcublas.so.13", "libcublas.so.12"});
  CublasGemm<double>* dgemm = function_in<CublasGemm<double>>(library, "cublasDgemm_v2");
  CublasGemm<float>* sgemm = function_in<CublasGemm<float>>(library, "cublasSgemm_v2");
  void* handle = nullptr;

  Cublas() {
    auto* const create = function_in<int(void**)>(library, "cublasCreate_v2");
    if (!create || !dgemm || !sgemm || create(&handle) != 0) handle = nullptr;
  }
};

const Cublas& cublas() {
  static const Cublas loaded;
  return loaded;
}

template <class T> int call(CublasGemm<T>* gemm, const DeviceProduct& p) {
  const T one = 1, kept = p.overwrites ? 0 : 1;
  const auto data = [](const DeviceMatrix& x) { return reinterpret_cast<T*>(x.place); };
  return gemm(cublas().handle, p.left.is_transposed, p.right.is_transposed, p.rows, p.columns, p.depth, &one,
              data(p.left), p.left.leading, data(p.right), p.right.leading, &kept, data(p.target), p.target.leading);
}

} // namespace

bool has_cublas() { return cublas().handle != nullptr; }

void run_in_cublas(const DeviceProduct& product) {
  if (const int status = product.of_floats ? call(cublas().sgemm, product) : call(cublas().dgemm, product))
    throw std::runtime_error("shardgrad: a product failed in cuBLAS, with status " + std::to_string(status));
}

} // namespace shardgrad::detail
