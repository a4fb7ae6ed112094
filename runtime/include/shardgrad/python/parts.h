// The arguments and the results of one call from Python.
#pragma once

#include <shardgrad/device/residence.h>
#include <shardgrad/python/interface.h>

#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace shardgrad::detail::python {

/// Keeps objects until Python has read the reply.
class Keeper {
public:
  Keeper() = default;
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper();

  /// What `make` returns, which need not be movable.
  template <class Make> auto& keep(const Make& make) {
    using T = std::remove_cvref_t<decltype(make())>;
    T* const object = new T(make());
    adopt(object, [](void* kept) { delete static_cast<T*>(kept); });
    return *object;
  }

private:
  void adopt(void* object, void (*destroy)(void*));

  std::vector<std::pair<void*, void (*)(void*)>> objects_;
};

class Reader {
public:
  Keeper& keeper;
  /// Of the source whose function is called, if that has kernels. Only then is any part on a GPU.
  Backend* backend = nullptr;
  /// Whether a pullback will read the arguments later.
  bool outlives_call = false;

  Reader(const Part* parts, Keeper& keeper) : keeper(keeper), next_(parts) {}

  const Part& peek() const { return *next_; }
  const Part& part() { return *next_++; }
  std::size_t count() { return part().size; }
  /// Python's own memory.
  template <class T> std::span<T> array() {
    const Part& next = part();
    return {static_cast<T*>(const_cast<void*>(next.data)), next.size / sizeof(T)};
  }

private:
  const Part* next_;
};

class Writer : public Reply {
public:
  Keeper keeper;
  /// Whether what is written will last no longer than this call.
  bool copies = false;

  Writer();
  ~Writer();

  void add_count(std::size_t number);
  void add_array(const void* data, std::size_t bytes);
  /// Adds a part for the caller to fill.
  std::byte* add_room(std::size_t bytes);
  void fail(Error kind, const char* message);

private:
  void add(const Part& part);

  std::vector<Part> parts_;
};

class Function {
public:
  virtual ~Function() = default;
  virtual void run(Reader& in, Writer& out) const = 0;
};

} // namespace shardgrad::detail::python
