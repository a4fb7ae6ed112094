// What outlives a step of a loop. A step that runs again gets the same memory and shadows, if anything still needs
// them.
#pragma once

#include <shardgrad/ad/reals.h>
#include <shardgrad/ad/tape.h>
#include <shardgrad/data/sequences.h>
#include <shardgrad/exec/stage.h>
#include <shardgrad/support/function_ref.h>

namespace shardgrad::detail {

/// An alignment of zero is the ordinary one.
void* allocate_state(Tape& tape, unsigned site, std::size_t count, std::size_t size, bool zeroed,
                     std::size_t alignment);
void* shadow_of_state(Tape& tape, void* memory);
/// Returns false if the memory is not from `allocate_state`.
bool release_state(Tape& tape, void* memory);
/// The same while an exception unwinds, once the objects in the memory have been destroyed.
bool abandon_state(Tape& tape, void* memory);

/// Stores a pointer in the shadow of `place`. Unlike the cotangents beside it, it is restored with the state.
void link_shadow(Tape& tape, void* place, void* shadow, void* target);

// The runtime's own objects count references, so a state must know where they are to copy them.
void track(Tape& tape, Storage* object);
void track(Tape& tape, Layout* object);
void track(Tape& tape, TaskPlan* object);
inline void track(Tape& tape, Range* object) { track(tape, &object->layout); }
template <Container Xs> void track(Tape& tape, Xs* object) { track(tape, as<Storage>(&Access::storage(*object))); }
void untrack_within(Tape& tape, void* object, std::size_t size);
inline void untrack(Tape& tape, void* object) { untrack_within(tape, object, 1); }

/// Keeps `companion` alive for as long as the elements of `storage`.
void attach(Tape& tape, const Storage& storage, const std::shared_ptr<void>& companion);
/// What `make` gave at this point of an earlier run of the step, if that is still alive. Otherwise a new one.
std::shared_ptr<void> same_as_before(Tape& tape, FunctionRef<std::shared_ptr<void>()> make);

/// Counts a rank's even share of the shadow of a container, towards the ranks' next check of their room.
inline void count_shard(Tape& tape, void* storage, std::size_t size) {
  tape.count_on_all_ranks(as<Storage>(storage)->layout.size() / static_cast<std::size_t>(ranks()) * size);
}

// Zeroed memory that lives as long as the elements of `storage`.
void* tangents_beside(Tape& tape, void* storage, std::size_t count, std::size_t size);
/// `may_be_late` says that a step which saves nothing never touches it, and hands it on only through `link_shadow`.
void* cotangents_beside(Tape& tape, void* storage, std::size_t count, std::size_t size, bool may_be_late);

/// Visits the containers within a value that may have derivatives.
template <class T, class F> void for_each_container(const T& x, const F& visit) {
  if constexpr (Container<T>) {
    visit(x);
  } else if constexpr (holds_reals<T>() && !View<T> && !ArrayOfReals<T>) {
    const auto search = [&](const auto& part) { for_each_container(part, visit); };
    for_each_active_part(search, x);
    if constexpr (HasMembers<T>) for_each_tied(search, Members<T>::data(x));
  }
}

template <class Result> void attach_to_each(Tape& tape, const void* result, const std::shared_ptr<void>& companion) {
  for_each_container(*as<const Result>(result), [&](const auto& xs) { attach(tape, Access::storage(xs), companion); });
}

/// Keeps the tangents of a primitive's containers for as long as those.
template <class Result> void keep_tangents(Tape& tape, Result* result, void* tangent) {
  attach_to_each<Result>(tape, result, std::make_shared<Result>(*as<Result>(tangent)));
}

/// The same for their cotangents. Takes what `record_rule` gave. Copies of a container share its elements.
template <class T> void keep_cotangents(Tape& tape, T* result, void* shadow, void* record) {
  using Result = Owned<T>;
  if (!record) return;
  if constexpr (Container<Result>)
    if (!Access::storage(*as<Result>(shadow)).owner) return; // It is a view of its argument's shadow.
  const std::shared_ptr<void> kept =
      same_as_before(tape, [&] { return std::shared_ptr<void>(std::make_shared<Result>(*as<Result>(shadow))); });
  *as<Result>(shadow) = *as<Result>(kept.get());
  attach_to_each<Result>(tape, result, kept);
}

} // namespace shardgrad::detail
