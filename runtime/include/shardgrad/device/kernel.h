// What the runtime and a generated kernel tell each other.
//
// A kernel's pointers keep the values that they have on the host. It reaches what they lead to through windows, each
// of which is one array or object and its copy on the device. An access outside its window fails the launch, and the
// stage then runs on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace shardgrad::detail {

using Word = std::uint64_t;

inline constexpr unsigned warp_threads = 32, block_threads = 256;
/// Set in every pointer to an element's own memory, and in no address of the host's.
inline constexpr Word own_memory = Word{1} << 62;

struct Window {
  Word first = 0, bytes = 0; // on the host
  Word place = 0;            // its address on the device, or else the position of its first real among the totals
  bool is_among_totals = false;
};

/// Windows in the order of their host addresses, for pointers that a kernel finds as it runs.
struct WindowTable {
  const Window* windows = nullptr;
  std::size_t count = 0;
};

/// target(a, b) += the sum over c of left(a, b, c) * right(a, b, c). One of the three axes runs over elements.
struct Product {
  struct Operand {
    Word place; // as a window's
    std::ptrdiff_t steps[3];
    bool is_by_slot; // its position along the elements' axis is a slot, and not an element's index
  };

  Operand target, left, right;
  unsigned counts[3];
  unsigned element_axis;
  /// How many neighbouring threads share a sum. With 1 they take neighbouring entries, and with 0 one thread takes all.
  unsigned team;
  bool of_floats, or_zero, adds_to_totals;
  bool is_contended; // several threads may add to one entry
};

/// Bits of a launch's status.
enum Status : unsigned { needs_host = 1, stack_is_full = 2, heap_is_full = 4, is_not_finite = 8 };
inline constexpr unsigned failures = needs_host | stack_is_full | heap_is_full;

/// The words that say how full an element's stack and heap are.
inline constexpr std::size_t state_words = 2;

/// Each block takes `per_block` consecutive elements, `tile` at a time. An element's own memory is in a slot. Slots
/// are interleaved word by word, so that a warp's accesses coalesce.
struct Launch {
  std::size_t begin, end, per_block, slots;
  unsigned tile, first_step, last_step;
  bool has_slot_for_each_element; // or else for each thread that runs elements
  bool resumes, suspends;         // whether it takes each element's state from `states`, and leaves it there
  bool sums_in_shared_memory;
  Word *stack, *heap, *states, *frames;
  unsigned stack_words, heap_words; // in each slot
  double* totals;
  std::size_t total_count, copy_step; // blocks share one copy of the totals if the step is zero
  unsigned* status;
  double seed;
  const Product* products;
  const WindowTable* tables; // of the doubles among the totals, of the floats, and then of what may be read
  unsigned table_count;
};

class Backend;

/// A stage's body, cut into steps with a product between each two. Its arguments are a `Launch`, a `Window` for each
/// of `uses`, and its first `passed` inputs. Any other number here is the position of an input.
struct Kernel {
  struct Use {
    enum Kind : unsigned char {
      read,
      follow, // the body may reach whatever the pointers there lead to
      write,
      add,
      array, // of each element's own, with as many items as the input says
    };

    Kind kind;
    unsigned input;
    unsigned scalar_size = 0; // of what it adds, or holds in an array
    std::size_t item_size = 0;
  };
  struct Operand {
    unsigned use;
    unsigned offset, element_step; // in bytes
    unsigned row_step, column_step;
  };
  struct Contraction {
    unsigned rows, columns;
    Operand target, left, right;
    bool of_floats, or_zero;
    bool follows_directly; // the step before it is empty
  };
  struct Code {
    void (*launch)(unsigned blocks, std::size_t shared_bytes, void* arguments);
    unsigned (*blocks_per_processor)(std::size_t shared_bytes);
  };

  Code code;
  const char* place;
  std::span<const Use> uses;
  std::span<const Contraction> products;
  unsigned passed = 0, frame_words = 0;
  bool has_stack = false, has_heap = false;
  bool finds_windows = false;  // for pointers that are no inputs
  bool adds_by_thread = false; // to memory that is not its own, other than in a product

  /// What the last run needed.
  mutable unsigned stack_words = 16, heap_words = 16;
};

} // namespace shardgrad::detail
