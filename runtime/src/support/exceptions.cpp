#include "support/exceptions.h"

#include <shardgrad/support/codec.h>

#include <any>
#include <filesystem>
#include <functional>
#include <ios>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <typeinfo>
#include <variant>

namespace shardgrad::detail {
namespace {

struct Description {
  std::size_t kind = 0;
  std::string message;
  int code = 0;
  std::string category;
};

std::error_code code_of(const Description& error) {
  for (const std::error_category* category : {&std::system_category(), &std::iostream_category()})
    if (error.category == category->name()) return {error.code, *category};
  return {error.code, std::generic_category()};
}

/// Gives a standard exception a message that its own constructor would not take, or would add to.
template <class Base> class WithMessage : public Base {
public:
  template <class... Args>
  explicit WithMessage(const std::string& message, const Args&... args) : Base(args...), message_(message) {}

  const char* what() const noexcept override { return message_.what(); }

private:
  std::runtime_error message_; // Unlike a string, it copies without throwing.
};

template <class E> [[noreturn]] void throw_as(const Description& error) {
  if constexpr (std::is_same_v<E, std::system_error>) throw WithMessage<E>(error.message, code_of(error));
  else if constexpr (std::is_base_of_v<std::system_error, E>) throw WithMessage<E>(error.message, "", code_of(error));
  else if constexpr (std::is_constructible_v<E, std::string>) throw E(error.message);
  else throw WithMessage<E>(error.message);
}

struct Kind {
  bool (*matches)(const std::exception*);
  void (*raise)(const Description&);
};

template <class E>
constexpr Kind kind{[](const std::exception* error) { return dynamic_cast<const E*>(error) != nullptr; }, throw_as<E>};

/// Each type comes before its bases.
constexpr Kind kinds[] = {kind<std::domain_error>,
                          kind<std::invalid_argument>,
                          kind<std::length_error>,
                          kind<std::out_of_range>,
                          kind<std::logic_error>,
                          kind<std::range_error>,
                          kind<std::overflow_error>,
                          kind<std::underflow_error>,
                          kind<std::filesystem::filesystem_error>,
                          kind<std::ios_base::failure>,
                          kind<std::system_error>,
                          kind<std::runtime_error>,
                          kind<std::bad_array_new_length>,
                          kind<std::bad_alloc>,
                          kind<std::bad_any_cast>,
                          kind<std::bad_cast>,
                          kind<std::bad_typeid>,
                          kind<std::bad_optional_access>,
                          kind<std::bad_variant_access>,
                          kind<std::bad_function_call>,
                          kind<std::bad_weak_ptr>,
                          kind<std::bad_exception>,
                          kind<std::exception>};

Description describe(const std::exception& error) {
  Description description;
  while (!kinds[description.kind].matches(&error)) ++description.kind;
  description.message = error.what();
  if (const auto* system = dynamic_cast<const std::system_error*>(&error)) {
    description.code = system->code().value();
    description.category = system->code().category().name();
  }
  return description;
}

} // namespace

void encode_exception(Bytes& out, const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& standard) {
    encode(out, describe(standard));
  } catch (...) {
    encode(out, describe(std::runtime_error("shardgrad: a body threw something that is not a std::exception")));
  }
}

void throw_decoded(Reader in) {
  const auto error = decoded<Description>(in);
  kinds[error.kind].raise(error);
  std::terminate(); // Not reached: `raise` always throws.
}

} // namespace shardgrad::detail
