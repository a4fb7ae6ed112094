// The handler that XLA calls. _xla.py builds it against the headers of the installed JAX, and fills in these structs.
#include "interface.h"

#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace {

namespace ffi = xla::ffi;
using namespace shardgrad::detail::python;

/// How to make the call with no Python.
struct Shortcut {
  const Function* function;
  decltype(shardgrad_call)* call;
  decltype(shardgrad_free_reply)* free_reply;
  std::int64_t rejects;
  std::size_t argument_count, result_count;
  const Part* arguments;
  const std::size_t* result_sizes;
  /// For each operand and output of XLA's, its part, or -1. An output with none is zeros.
  const std::int64_t *operand_parts, *output_parts;
};

struct Plan {
  /// Returns null, or the message of an error.
  const char* (*run_in_python)(void* const* operands, void* const* outputs);
  std::size_t operand_count, output_count; ///< XLA may pass a token after those
  std::atomic<const Shortcut*> shortcut;
};

struct Buffers {
  std::vector<void*> operands, outputs;
  std::vector<std::size_t> output_sizes;
};

void reject(const Buffers& buffers) {
  for (std::size_t k = 0; k < buffers.outputs.size(); ++k) std::memset(buffers.outputs[k], 0, buffers.output_sizes[k]);
  constexpr double never = -std::numeric_limits<double>::infinity();
  if (buffers.output_sizes[0] == sizeof(double)) *static_cast<double*>(buffers.outputs[0]) = never;
  else *static_cast<float*>(buffers.outputs[0]) = static_cast<float>(never);
}

/// Nothing if the results have other shapes than before, which is for Python to judge.
std::optional<ffi::Error> take(const Shortcut& shortcut, const Buffers& buffers) {
  std::vector<Part> arguments(shortcut.arguments, shortcut.arguments + shortcut.argument_count);
  for (std::size_t k = 0; k < buffers.operands.size(); ++k)
    if (shortcut.operand_parts[k] >= 0) arguments[shortcut.operand_parts[k]].data = buffers.operands[k];
  const std::unique_ptr<Reply, decltype(shortcut.free_reply)> reply(shortcut.call(shortcut.function, arguments.data()),
                                                                    shortcut.free_reply);
  if (reply->error == Error::domain && shortcut.rejects != 0) return reject(buffers), ffi::Error::Success();
  if (reply->error != Error::none)
    return ffi::Error::Internal(std::string(static_cast<const char*>(reply->parts[0].data), reply->parts[0].size));
  if (!std::equal(reply->parts, reply->parts + reply->count, shortcut.result_sizes,
                  shortcut.result_sizes + shortcut.result_count,
                  [](const Part& part, std::size_t size) { return part.size == size; }))
    return std::nullopt;
  for (std::size_t k = 0; k < buffers.outputs.size(); ++k) {
    if (shortcut.output_parts[k] < 0) std::memset(buffers.outputs[k], 0, buffers.output_sizes[k]);
    else std::memcpy(buffers.outputs[k], reply->parts[shortcut.output_parts[k]].data, buffers.output_sizes[k]);
  }
  return ffi::Error::Success();
}

ffi::Error run(const Plan* plan, ffi::RemainingArgs operands, ffi::RemainingRets outputs) {
  Buffers buffers;
  for (std::size_t k = 0; k < plan->operand_count; ++k)
    buffers.operands.push_back(operands.get<ffi::AnyBuffer>(k)->untyped_data());
  for (std::size_t k = 0; k < plan->output_count; ++k) {
    ffi::Result<ffi::AnyBuffer> output = *outputs.get<ffi::AnyBuffer>(k);
    buffers.outputs.push_back(output->untyped_data());
    buffers.output_sizes.push_back(output->size_bytes());
  }
  if (const Shortcut* shortcut = plan->shortcut)
    if (const std::optional<ffi::Error> outcome = take(*shortcut, buffers)) return *outcome;
  const char* const message = plan->run_in_python(buffers.operands.data(), buffers.outputs.data());
  return message == nullptr ? ffi::Error::Success() : ffi::Error::Internal(message);
}

} // namespace

XLA_FFI_DEFINE_HANDLER_SYMBOL(shardgrad_handler, run,
                              ffi::Ffi::Bind().Attr<ffi::Pointer<const Plan>>("plan").RemainingArgs().RemainingRets());
