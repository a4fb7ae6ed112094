// What generated Python bindings use. In an extension, the first source defines SHARDGRAD_PYTHON_MODULE as its name.
#pragma once

#ifdef SHARDGRAD_PYTHON_MODULE
#include <shardgrad/python/extension.h>
#endif

#include <shardgrad/python/registration.h>
#include <shardgrad/python/wire.h>

namespace shardgrad::detail::python {

/// Reads the arguments, and returns what `function` makes of them. Both last as long as the reply.
template <class... Parameters, class F> auto& call(Reader& in, Writer& out, F function) {
  using Arguments = std::tuple<std::remove_cvref_t<Parameters>...>;
  Arguments& arguments = out.keeper.keep([&] { return read<Arguments>(in); });
  return out.keeper.keep([&] {
    return std::apply([&](auto&... each) { return function(std::forward<Parameters>(each)...); }, arguments);
  });
}

template <class Recorded, class WriteCotangents> class PullbackFunction final : public Function {
public:
  explicit PullbackFunction(Recorded& recorded) { recorded_.recording = std::move(recorded.recording); }

  void run(Reader& in, Writer& out) const override {
    WriteCotangents()(out, call<decltype(Recorded::value)>(
                               in, out, [&](const auto& d_value) { return recorded_.pullback(d_value); }));
  }

private:
  Recorded recorded_;
};

/// Python owns the function that this adds.
template <class Recorded, class WriteCotangents>
void write_pullback(Writer& out, Recorded& recorded, WriteCotangents /*write*/) {
  const Function* const pullback = new PullbackFunction<Recorded, WriteCotangents>(recorded);
  out.add_count(reinterpret_cast<std::uintptr_t>(pullback));
}

} // namespace shardgrad::detail::python
