// What generated code checks its assumptions about macros and layouts with. It includes nothing, so that it leaves the
// macros as the user's file did.
#pragma once

#define SG_AS_TEXT(...) #__VA_ARGS__
#define SG_SAME_TEXT(a, b) ::shardgrad::detail::same_text(SG_AS_TEXT(a), SG_AS_TEXT(b))

#ifdef __clang__
#define SG_QUIET_ASSUMPTIONS _Pragma("clang diagnostic ignored \"-Weverything\"")
#else
#define SG_QUIET_ASSUMPTIONS                                                                                           \
  _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"") _Pragma("GCC diagnostic ignored \"-Wfloat-equal\"")         \
      _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")                                                  \
          _Pragma("GCC diagnostic ignored \"-Wignored-attributes\"")                                                   \
              _Pragma("GCC diagnostic ignored \"-Wsign-compare\"")                                                     \
                  _Pragma("GCC diagnostic ignored \"-Wtautological-compare\"")                                         \
                      _Pragma("GCC diagnostic ignored \"-Wold-style-cast\"")
#endif
#define SG_BEGIN_ASSUMPTIONS _Pragma("GCC diagnostic push") SG_QUIET_ASSUMPTIONS
#define SG_END_ASSUMPTIONS _Pragma("GCC diagnostic pop")

SG_BEGIN_ASSUMPTIONS
namespace shardgrad::detail {

constexpr bool same_text(const char* first, const char* second) {
  while (*first != '\0' && *first == *second) ++first, ++second;
  return *first == *second;
}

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
