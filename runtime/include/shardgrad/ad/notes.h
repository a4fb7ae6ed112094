// Code that was generated with --cuda notes the memory that its kernels may reach. Without a GPU, none of this does
// anything.
#pragma once

#include <shardgrad/ad/call.h>
#include <shardgrad/device/extents.h>

namespace shardgrad::detail {

void note_memory(Tape& tape, const void* memory, std::size_t count, std::size_t size);
void forget_memory(Tape& tape, const void* memory);
/// The elements of a fresh container, which a stage is about to fill.
void note_output(Tape& tape, const void* elements, const void* storage, std::size_t count, std::size_t size);
/// Says that the function never calls `local()`, which would let its own code touch the derivatives of containers.
void allow_shadows_on_device(Tape& tape);
/// Memory for the derivatives of such elements. It lasts as long as the tape, and the host need never touch it.
void* sharded_zeros(Tape& tape, std::size_t count, std::size_t size);

/// All the memory that some value leads to.
struct Reach {
  struct Shards {
    Extent extent;
    std::shared_ptr<const void> owner;
    ListParts list_parts;
  };

  /// Of a container's elements: a view's items may change, so only what they own counts.
  bool is_owned_only = false;
  std::vector<Extent> owned = {}, others = {}; // the others may be parts of larger arrays
  std::vector<Shards> shards = {};
  Extents shared = {}; // so that a cycle ends
};

/// How long a value lasts: for the forward sweep, for the call, or as long as what was last put on the tape.
enum class Lasts : unsigned char { for_sweep, for_call, with_tape };
void note_reach(Tape& tape, const Reach& reach, Lasts lasts, bool is_shadow);

/// Generated code's `Fields` describes the classes of the arguments. What any other class or a raw pointer leads to is
/// not found, so a body that reads it runs on the host.
template <template <class> class Fields> class Walk {
public:
  template <class T> static void note(Tape& tape, [[maybe_unused]] const T& x, Lasts lasts, bool is_shadow = false) {
    if constexpr (requires { requires !std::is_function_v<T> && sizeof(T) > 0; }) {
      if (!tape.known) return;
      Reach reach;
      Walk(reach).add_items(reach.others, std::addressof(x), 1);
      note_reach(tape, reach, lasts, is_shadow);
    }
  }

private:
  static constexpr unsigned deepest = 64;

  template <class T> static constexpr bool is_numbers() {
    if constexpr (FixedArray<T>) return is_numbers<ItemOf<T>>();
    else return std::is_arithmetic_v<T> || std::is_enum_v<T>;
  }

  template <class T> static void list_parts(const void* elements, std::size_t bytes, std::vector<Extent>& parts) {
    Reach reach{.is_owned_only = true};
    for (const T& element : std::span(static_cast<const T*>(elements), bytes / sizeof(T)))
      Walk(reach).add_parts(element);
    parts = std::move(reach.owned);
  }

  explicit Walk(Reach& reach) : reach_(reach) {}

  template <class T> void add_items(std::vector<Extent>& extents, const T* first, std::size_t count) {
    const Extent extent = extent_of(address(first), count * sizeof(T), !is_numbers<T>());
    if (count == 0 || depth_ == deepest) return;
    extents.push_back(extent);
    ++depth_;
    if constexpr (!is_numbers<T>())
      for (std::size_t i = 0; i < count; ++i) add_parts(first[i]);
    --depth_;
  }

  template <class T> void add_parts([[maybe_unused]] const T& x) {
    const auto add_each = [&](const auto& tied) { for_each_tied([&](const auto& part) { add_parts(part); }, tied); };
    if constexpr (is_numbers<T>() || std::is_volatile_v<T>) {
    } else if constexpr (Container<T>) {
      using Item = ItemOf<T>;
      ListParts parts = nullptr;
      if constexpr (!std::is_trivially_copyable_v<Item>) parts = list_parts<Item>;
      reach_.shards.push_back(
          {extent_of(Access::place(x), TraitsOf<T>::extent(x) * sizeof(Item), false), Access::storage(x).owner, parts});
    } else if constexpr (MatrixView<T>) {
      const auto last = (x.outerSize() - 1) * x.outerStride() + (x.innerSize() - 1) * x.innerStride();
      if (x.size() > 0 && x.outerStride() >= 0 && x.innerStride() >= 0)
        add_array(x, x.data(), static_cast<std::size_t>(last) + 1);
    } else if constexpr (DescribedBy<T, Fields>) {
      Fields<T>::each(x, [&](const char* /*name*/, const auto& member) { add_parts(member); });
    } else if constexpr (HasMembers<T>) {
      add_each(Members<T>::differentiable(x)), add_each(Members<T>::data(x));
    } else if constexpr (Contiguous<T>) {
      add_array(x, TraitsOf<T>::first(x), TraitsOf<T>::extent(x));
    } else if constexpr (OwnsArray<T>) {
      add_array(x, array_of(x).data(), array_of(x).size());
    }
  }

  template <class T, class Item> void add_array(const T& x, const Item* first, std::size_t count) {
    if (is_within(address(first), std::addressof(x), sizeof x)) {
      for (std::size_t i = 0; i < count; ++i) add_parts(first[i]);
    } else if (!reach_.is_owned_only || OwnsArray<T>) {
      const Extent extent = extent_of(address(first), count * sizeof(Item), true);
      if (TraitsOf<T>::is_shared && reach_.shared.covers(extent)) return;
      if (TraitsOf<T>::is_shared) reach_.shared.join(extent);
      add_items(OwnsArray<T> ? reach_.owned : reach_.others, first, count);
    }
  }

  Reach& reach_;
  unsigned depth_ = 0;
};

class Backend;

/// Lets the stages of one call run on the GPU, if there is one. Making it may be collective: see Options::device.
class DeviceCallBase {
public:
  DeviceCallBase(Tape& tape, Backend& backend);
  DeviceCallBase(const DeviceCallBase&) = delete;
  DeviceCallBase& operator=(const DeviceCallBase&) = delete;
  ~DeviceCallBase();

protected:
  Tape& tape_;
};

template <template <class> class Fields> class DeviceCall : DeviceCallBase {
public:
  using DeviceCallBase::DeviceCallBase;

  template <class X> X& data(X& x) { return Walk<Fields>::note(tape_, x, Lasts::for_sweep), x; }
  template <class X> X& parameter(X& x) { return Walk<Fields>::note(tape_, x, Lasts::for_call), x; }
  template <class X> Argument shadow(const X& /*x*/, Argument d) {
    return Walk<Fields>::note(tape_, *as<X>(d.place), Lasts::for_call, true), d;
  }
};

} // namespace shardgrad::detail
