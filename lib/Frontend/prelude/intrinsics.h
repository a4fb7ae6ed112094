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
void deallocate(const void* memory);

enum Schedule { chunks, tasks, branches };
// Calls body(i) for each of this rank's elements or tasks, and sums the results over all ranks.
// `where` is a Layout for chunks, and otherwise a TaskPlan to fill in. `size` counts all ranks' elements.
template <Schedule schedule, class R, class Body> R stage(const void* where, std::size_t size, const Body& body);
// `data` again, known to be the elements of a container.
template <class T> const T* elements(const T* data, const detail::Storage& storage, std::size_t count);
// `data` again, as fresh memory that a body may fill.
template <class T> T* adopt(T* data, std::size_t count);
// Applies the rule of this name in <shardgrad/ad/collectives.h>. The result lives as long as the tape.
template <class Rule, class R, class... Arguments> const R& primitive(const Arguments&... arguments);

template <class T> T varying(T value);

}  // namespace intrinsic

namespace object {
template <class T>
  requires std::is_copy_constructible_v<T>
void copy(T* place, T* from) {
  ::new (static_cast<void*>(place)) T(std::as_const(*from));
}
}  // namespace object

}  // namespace shardgrad::prelude
