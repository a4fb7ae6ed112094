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
// The same from malloc. With `is_aligned` it is also aligned by hand, as Eigen does unless its `alignment` is zero.
template <class T, bool is_aligned, std::size_t alignment> T* allocate_as_eigen(std::size_t count);
template <class T, bool is_aligned, std::size_t alignment> void deallocate_as_eigen(T* memory);

// A replacement whose first template parameter is `auto original` gets the function that it replaces. This calls that,
// which must be given only data, touch nothing else, and do the same each time.
template <class Result, class... Parameters> Result result_of(Result (*)(Parameters...));
template <auto original, class... Arguments> decltype(result_of(original)) natively(Arguments... arguments);

// Each of the rest is the op of its name, in lib/Ops.

template <class T> T varying(T value);
template <class T> T stop_gradient(T value);
template <class T> void drop(T value);
// `count`, as how many elements a vector is about to gain.
std::ptrdiff_t growth(std::ptrdiff_t count);
// As the condition of an `if`: whether the stage in it only adds to reals that were made in it.
bool sums_in_place();
int derivative_order();

} // namespace intrinsic

namespace object {
template <class T>
  requires std::is_copy_constructible_v<T>
void copy(T* place, T* from) {
  ::new (static_cast<void*>(place)) T(std::as_const(*from));
}
} // namespace object

} // namespace shardgrad::prelude
