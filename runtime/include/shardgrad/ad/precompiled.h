// The instantiations that most generated files need. The library has them, so those files do not compile them again.
#pragma once

#include <shardgrad/ad/collectives.h>
#include <shardgrad/ad/gradient_check.h>
#include <shardgrad/ad/pullback.h>

#ifndef SG_PRECOMPILED
#define SG_PRECOMPILED extern template
#endif

#define SG_PRECOMPILE_PARAMETER(T)                                                                                     \
  SG_PRECOMPILED Argument CallBase::shadow(int, const T&, T&);                                                         \
  SG_PRECOMPILED const T& Pullback<double>::keep(const T&);                                                            \
  SG_PRECOMPILED T& Pullback<double>::cotangent<T>(std::size_t);                                                       \
  SG_PRECOMPILED T Pullback<double>::take_cotangent<T>(std::size_t);                                                   \
  SG_PRECOMPILED T& FiniteDifferences::vary(const T&, const T&, bool);

#define SG_PRECOMPILE_DATA(Xs) SG_PRECOMPILED void* apply_rule<Realign, Xs, Layout>(Tape&, const std::array<void*, 2>&);

namespace shardgrad::detail {

SG_PRECOMPILED class Pullback<double>;
SG_PRECOMPILED std::tuple<void*, void*, void*> record_rule<Deliver<double>, char, double>(Tape&,
                                                                                          const std::array<void*, 4>&);
SG_PRECOMPILE_PARAMETER(double)
SG_PRECOMPILE_PARAMETER(std::vector<double>)
SG_PRECOMPILE_DATA(Sharded<double>)
SG_PRECOMPILE_DATA(Sharded<int>)
SG_PRECOMPILE_DATA(Rows<double>)

} // namespace shardgrad::detail

#undef SG_PRECOMPILE_PARAMETER
#undef SG_PRECOMPILE_DATA
