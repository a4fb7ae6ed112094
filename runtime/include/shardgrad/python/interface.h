// The C interface between the `shardgrad` package and compiled code. _wire.py declares the same.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shardgrad::detail::python {

/// A value crosses as a list of these, in the order of a walk over its type.
struct Part {
  const void* data; ///< null for a count
  std::size_t size; ///< in bytes, or the count
  std::int64_t gpu; ///< that holds the data, or -1
};

enum class Error : std::int64_t { none, value, domain, index, overflow, memory, other };

/// After an error, the one part is its message.
struct Reply {
  Error error;
  std::size_t count;
  const Part* parts;
};

class Function;

} // namespace shardgrad::detail::python

#define SG_EXPORT extern "C" [[gnu::visibility("default")]]

/// Calls take turns. The reply may point into the arguments.
SG_EXPORT shardgrad::detail::python::Reply* shardgrad_call(const shardgrad::detail::python::Function* function,
                                                           const shardgrad::detail::python::Part* arguments);
SG_EXPORT void shardgrad_free_reply(shardgrad::detail::python::Reply* reply);
/// For a pullback.
SG_EXPORT void shardgrad_free_function(shardgrad::detail::python::Function* function);
