// Libraries that are used where they are installed.
#pragma once

#include <bit>
#include <dlfcn.h>
#include <initializer_list>

namespace shardgrad::detail {

/// The first of them that loads, or null.
inline void* open_library(std::initializer_list<const char*> names) {
  for (const char* name : names)
    if (void* const library = dlopen(name, RTLD_LAZY)) return library;
  return nullptr;
}

/// With no library, it is looked for in the program.
template <class Function> Function* function_in(void* library, const char* name) {
  return std::bit_cast<Function*>(dlsym(library ? library : RTLD_DEFAULT, name));
}

} // namespace shardgrad::detail
