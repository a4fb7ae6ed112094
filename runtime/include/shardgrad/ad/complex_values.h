// The library's own value of a complex function, for the special cases that the tool's versions leave to it.
#pragma once

namespace shardgrad::detail {

enum class ComplexFunction { divide, pow, real_pow, log, sqrt, sinh, cosh, tanh, asin, acos, atanh };

/// Finds the functions through `Z`, so that only their users parse <complex>.
template <class Z> Z complex_value(ComplexFunction function, const Z& z, const Z& w) {
  switch (function) {
  case ComplexFunction::divide: return z / w;
  case ComplexFunction::pow: return pow(z, w);
  case ComplexFunction::real_pow: return pow(z, w.real());
  case ComplexFunction::log: return log(z);
  case ComplexFunction::sqrt: return sqrt(z);
  case ComplexFunction::sinh: return sinh(z);
  case ComplexFunction::cosh: return cosh(z);
  case ComplexFunction::tanh: return tanh(z);
  case ComplexFunction::asin: return asin(z);
  case ComplexFunction::acos: return acos(z);
  default: return atanh(z);
  }
}

/// Numbers in and out, which keeps a body that calls it free of effects.
template <class Z, class Real>
[[gnu::pure, gnu::noinline]] Real complex_part(ComplexFunction function, bool imaginary, Real z_real, Real z_imag,
                                               Real w_real, Real w_imag) {
  const Z value = complex_value(function, Z(z_real, z_imag), Z(w_real, w_imag));
  return imaginary ? value.imag() : value.real();
}

} // namespace shardgrad::detail
