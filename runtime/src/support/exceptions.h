// Carries an exception to other ranks as its most derived standard type and its message.
#pragma once

#include <shardgrad/support/bytes.h>

#include <exception>

namespace shardgrad::detail {

void encode_exception(Bytes& out, const std::exception_ptr& error);
[[noreturn]] void throw_decoded(Reader in);

} // namespace shardgrad::detail
