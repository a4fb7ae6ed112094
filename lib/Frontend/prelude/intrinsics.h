// What the prelude can ask of the frontend directly. The tool parses the prelude before the user's file, and lowers
// one of its functions in place of the library function that has the same name and accepts the same arguments.
#pragma once

#include <shardgrad/ad/support.h>
#include <shardgrad/shardgrad.h>

namespace shardgrad::prelude {
namespace intrinsic {

// The same address, unchecked.
template <class To, class From> To* view_as(From* object);
// Uninitialised memory from operator new.
template <class T> T* allocate(std::size_t count);
template <class T> void deallocate(T* memory);

enum Schedule { chunks, tasks, branches };
// Calls body(i) for each of this rank's elements or tasks, and sums the results over all ranks.
// `where` is a Layout for chunks, and otherwise a TaskPlan to fill in. `size` counts all ranks' elements.
template <Schedule schedule, class R, class Body> R stage(const void* where, std::size_t size, const Body& body);
// `data` again, known to be the elements of a container.
template <class T> const T* elements(const T* data, const detail::Storage& storage, std::size_t count);
// `data` again, as fresh memory that a body may fill.
template <class T> T* adopt(T* data, const detail::Storage& storage, std::size_t count);
// Destroys what an element of that memory holds now.
template <class T> void vacate(T* element);
// The heap memory that this body has not freed now belongs to its result.
void stop_tracking();
// Applies the rule of this name in <shardgrad/ad/collectives.h>. The result lives as long as the tape.
template <class Rule, class R, class... Arguments> const R& primitive(const Arguments&... arguments);

// Each of the rest is the op of its name, in lib/Ops.

template <class T> T varying(T value);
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

struct Keep;

namespace rule {
template <class Param, class T> const T& argument(const T* value) { return *value; }
// A tangent has the type of a gradient.
template <class Param, class T = std::remove_cvref_t<Param>> decltype(auto) argument(const void* tangent) {
  if constexpr (detail::is_span<T>) return T(*intrinsic::view_as<const std::vector<typename T::value_type>>(tangent));
  else return *intrinsic::view_as<const T>(tangent);
}

template <class R, class... Params, class... T>
  requires((!std::is_lvalue_reference_v<Params> || std::is_const_v<std::remove_reference_t<Params>>) && ...)
const R* push_forward(R (*pushforward)(Params...), const T*... values) {
  return &intrinsic::primitive<Keep, R>(pushforward(rule::argument<Params>(values)...));
}
} // namespace rule

} // namespace shardgrad::prelude
