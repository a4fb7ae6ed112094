// What generated Python bindings use. A module's first source defines SHARDGRAD_PYTHON_MODULE as the module's name.
#pragma once

#include <shardgrad/ad/results.h>
#include <shardgrad/python/wire.h>

#include <functional>
#include <sstream>

namespace shardgrad::detail {

/// Each module has its own copy of the runtime. They all run on the one session that the `shardgrad` package opened.
template <> struct Joinable<pybind11::capsule> {
  static Session* open(const pybind11::capsule& shared, const Options& /*options*/) {
    return shared.get_pointer<Session>();
  }
};

namespace python {

/// Reads the arguments, and runs `function` without the GIL.
template <class... Parameters, class F> py::object call(Wire given, F function) {
  Backing backing;
  auto arguments = read_tuple<std::tuple<std::remove_cvref_t<Parameters>...>>(given, backing);
  const auto run = [&](auto&... each) {
    const py::gil_scoped_release unlocked;
    return function(std::forward<Parameters>(each)...);
  };
  return write(std::apply(run, arguments));
}

/// Appends the pullback of `recorded` to `results`, as a native function. `unpack` makes a tuple of what it returns.
template <class Results, class Recorded, class Unpack>
auto with_pullback(Results results, Recorded& recorded, Unpack unpack) {
  std::function<py::object(Wire)> pullback = [kept = std::make_shared<Recorded>(std::move(recorded)),
                                              unpack](Wire given) {
    return call<decltype(Recorded::value)>(given, [&](const auto& d_value) { return unpack(kept->pullback(d_value)); });
  };
  return std::tuple_cat(std::move(results), std::make_tuple(std::move(pullback)));
}

inline std::pair<bool, std::string> report(const GradientCheck& check) {
  std::ostringstream text;
  text << check;
  return {check, text.str()};
}

/// The native functions and the description of one source. Each is a static that adds itself to `all`.
struct Registration {
  using Natives = std::vector<std::pair<const char*, py::object (*)(Wire)>>;

  Natives natives;
  const char* description;

  Registration(Natives functions, const char* text) : natives(std::move(functions)), description(text) {
    all().push_back(this);
  }

  static std::vector<const Registration*>& all() {
    static std::vector<const Registration*> sources;
    return sources;
  }
};

inline void populate(py::module_& module, const char* version) {
  py::dict sources;
  for (const Registration* source : Registration::all()) {
    py::dict natives;
    for (const auto& [key, function] : source->natives) natives[key] = py::cpp_function(function);
    sources[source->description] = natives;
  }
  const py::module_ package = py::module_::import("shardgrad._modules");
  const py::capsule session = package.attr("session_for")(module, version);
  [[maybe_unused]] static const auto* const context = new Context(session); // never deleted: the package ends it
  package.attr("populate")(module, sources);
}

} // namespace python
} // namespace shardgrad::detail

#ifdef SHARDGRAD_PYTHON_MODULE
#define SG_DETAIL_MODULE(name) PYBIND11_MODULE(name, module)
SG_DETAIL_MODULE(SHARDGRAD_PYTHON_MODULE) { shardgrad::detail::python::populate(module, SHARDGRAD_VERSION); }
#endif
