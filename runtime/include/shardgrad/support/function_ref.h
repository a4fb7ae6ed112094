#pragma once

#include <type_traits>
#include <utility>

namespace shardgrad::detail {

template <class Signature> class FunctionRef;

/// A reference to a callable, which must outlive it. It carries bodies from templates into the compiled library.
template <class Result, class... Args> class FunctionRef<Result(Args...)> {
public:
  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef>)
  FunctionRef(F&& callable)
      : callable_(const_cast<std::remove_cvref_t<F>*>(&callable)), call_(call<std::remove_reference_t<F>>) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

private:
  template <class F> static Result call(void* callable, Args... args) {
    return static_cast<Result>((*static_cast<F*>(callable))(std::forward<Args>(args)...));
  }

  void* callable_;
  Result (*call_)(void*, Args...);
};

} // namespace shardgrad::detail
