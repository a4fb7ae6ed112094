#pragma once

#include <type_traits>
#include <utility>

namespace shardgrad::detail {

template <class Signature> class FunctionRef;

/// A reference to a callable, which must outlive it. It carries bodies from templates into the compiled library.
template <class Result, class... Args> class FunctionRef<Result(Args...)> {
public:
  template <class F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef> && std::is_invocable_r_v<Result, F&, Args...>)
  FunctionRef(F&& callable)
      : callable_(const_cast<std::remove_cvref_t<F>*>(&callable)), call_([](void* target, Args... args) -> Result {
          return static_cast<Result>((*static_cast<std::remove_reference_t<F>*>(target))(std::forward<Args>(args)...));
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

private:
  void* callable_;
  Result (*call_)(void*, Args...);
};

} // namespace shardgrad::detail
