// The functions of a library that Python loads.
#pragma once

#include <shardgrad/python/parts.h>

#include <initializer_list>

namespace shardgrad::detail::python {

/// The functions and the description of one source. Each is a static, which adds itself to the library's directory.
class Registration {
public:
  struct Row {
    const char* key;
    void (*run)(Reader& in, Writer& out);
  };

  Registration(std::initializer_list<Row> rows, const char* description, Backend& (*backend)() = nullptr);
};

/// Each library has its own copy of the runtime. This takes the session that they all run on, or zero in the one that
/// opens it. It gives the count of sources, and for each its description, a count, and the keys with their functions.
const Function* directory();
const char* version();

} // namespace shardgrad::detail::python
