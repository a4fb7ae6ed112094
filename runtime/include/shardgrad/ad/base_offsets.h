// Lets generated code check where a base class lies, which offsetof cannot.
#pragma once

#include <shardgrad/ad/assumptions.h>

SG_BEGIN_ASSUMPTIONS
namespace shardgrad::detail {

template <class T> union BytesOrObject {
  char bytes[sizeof(T)];
  T object;
};
// Never defined: only addresses within it are compared.
template <class T> extern const BytesOrObject<T> imagined_object;

// Only this form of cast may reach a private base.
template <class Derived, class Base> constexpr bool has_base_at(unsigned long offset) {
  const void* base = (const Base*)__builtin_addressof(imagined_object<Derived>.object);
  return offset < sizeof(Derived) && base == &imagined_object<Derived>.bytes[offset];
}

} // namespace shardgrad::detail
SG_END_ASSUMPTIONS
