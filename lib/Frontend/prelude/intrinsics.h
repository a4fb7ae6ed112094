// What the prelude can ask of the frontend directly. The tool parses the prelude before the user's file, and lowers
// one of its functions in place of the library function that has the same name and accepts the same arguments.
#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace shardgrad::prelude {
namespace intrinsic {

// The same address, unchecked.
template <class To, class From> To* view_as(From* object);
// Uninitialised memory from operator new.
template <class T> T* allocate(std::size_t count);
template <class T> void deallocate(T* memory);

// Each of the rest is the op of its name, in lib/Ops.

template <class T> T varying(T value);
template <class T> T stop_gradient(T value);
// `count`, as how many elements a vector is about to gain.
std::ptrdiff_t growth(std::ptrdiff_t count);
// As the condition of an `if`: whether the stage in it only adds to reals that were made in it.
bool sums_in_place();

} // namespace intrinsic

namespace object {
template <class T>
  requires std::is_copy_constructible_v<T>
void copy(T* place, T* from) {
  ::new (static_cast<void*>(place)) T(std::as_const(*from));
}
} // namespace object

} // namespace shardgrad::prelude
