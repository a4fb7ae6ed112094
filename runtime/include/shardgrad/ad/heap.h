// Heap memory that generated code makes, and how it is freed when an exception cuts that code short.
#pragma once

#include <shardgrad/ad/memory.h>

#include <memory>

namespace shardgrad::detail {

class Tape;

/// As std::allocator gives it, so native code may free it.
void* new_array(std::size_t count, std::size_t size, std::align_val_t alignment = ordinary_alignment);
/// Frees memory from `new_array`, from the tape's tracked blocks, or from native code.
void deallocate(Tape& tape, void* memory, std::align_val_t alignment = ordinary_alignment);

/// Blocks from `new_array` that are still in use.
class HeapBlocks {
public:
  HeapBlocks();
  ~HeapBlocks();

  void* allocate(std::size_t count, std::size_t size, std::align_val_t alignment = ordinary_alignment);
  void* allocate_zeros(std::size_t count, std::size_t size) {
    return std::memset(allocate(count, size), 0, count * size);
  }
  /// Frees a block, and ignores any other pointer.
  void release(void* memory);
  void release_all();

  /// Leaves a block to someone else. Returns false if it is not one of these.
  bool forget(void* memory);
  void forget();

private:
  struct Lists;

  std::unique_ptr<Lists> lists_;
};

/// Destroys an object if an exception comes before generated code does.
class Guard {
public:
  using Destructor = void (*)(Tape&, void*);

  /// `object` may be null. With `exists`, the object is destroyed only if that bool is true by then.
  Guard(Tape& tape, Destructor destructor, std::size_t size, void* object, const void* exists = nullptr)
      : tape_(tape), destructor_(destructor), size_(size), object_(object), exists_(exists) {}
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (object_) destroy();
  }

  void dismiss() { object_ = nullptr; }

private:
  void destroy();

  Tape& tape_;
  Destructor destructor_;
  std::size_t size_;
  void* object_;
  const void* exists_;
};

} // namespace shardgrad::detail
