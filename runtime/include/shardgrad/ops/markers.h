// What marks a part of a computation as having no derivative. The compiler knows both by name.
#pragma once

namespace shardgrad {

/// A result of which only `value` is differentiated.
template <class Value, class Aux> struct WithAux {
  Value value;
  Aux aux;
};

template <class T> T stop_gradient(T value) { return value; }

} // namespace shardgrad
