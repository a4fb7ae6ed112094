#pragma once

#include <shardgrad/exec/context.h>
#include <shardgrad/exec/fingerprint.h>

#include <cstdint>
#include <typeinfo>

namespace shardgrad::detail {

class Communicator;

/// Names a collective call while it lives. The name and the arguments' fingerprints travel with the next message, and
/// every rank throws std::logic_error there unless all agree. It does nothing inside a body, or on one rank.
class CollectiveCall {
public:
  /// All names are string literals.
  explicit CollectiveCall(const char* name, bool is_collective = true);
  CollectiveCall(const CollectiveCall&) = delete;
  CollectiveCall& operator=(const CollectiveCall&) = delete;
  /// Tells the other ranks if an exception ends the call before its first message.
  ~CollectiveCall();

  /// `Fields` describes the classes that a template cannot take apart: see `Fingerprint`.
  template <template <class> class Fields = NoFields, class T>
  [[gnu::noinline]] CollectiveCall& compare(const char* argument, const T& value) {
    if (compares_) claim(argument, fingerprint_of<Fields>(value));
    return *this;
  }

  /// A body is known by its type. What it captures may differ between ranks.
  template <class T> CollectiveCall& compare_type([[maybe_unused]] const char* argument) {
#ifdef __cpp_rtti
    compare(argument, std::string_view(typeid(T).name()));
#endif
    return *this;
  }

  template <class Xs> CollectiveCall& compare_sequence(const Xs& xs) {
    compare("the size or layout of 'xs'", xs);
    return compare_type<Xs>("the type of 'xs'");
  }

  /// Of the name and the arguments so far.
  std::uint64_t digest() const;
  /// For a call that may have sent nothing: has the ranks meet, unless a message has compared everything already.
  void confirm();

private:
  void claim(const char* argument, std::uint64_t fingerprint);

  Communicator* comm_ = nullptr;
  bool compares_ = false;
  int exceptions_at_start_ = 0;
};

/// In a handler within a CollectiveCall. If no message has compared the arguments yet, every rank throws what differs,
/// or else this exception.
[[noreturn]] void rethrow_on_all_ranks();

/// For an error that a replicated argument causes, since the ranks may not have compared it yet.
template <class Error> [[noreturn]] void throw_for_argument(const Error& error) {
  try {
    throw error;
  } catch (...) {
    rethrow_on_all_ranks();
  }
}

} // namespace shardgrad::detail
