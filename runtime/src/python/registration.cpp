#include <shardgrad/exec/context.h>
#include <shardgrad/python/registration.h>
#include <shardgrad/python/wire.h>

#include <deque>

namespace shardgrad::detail {

struct SharedSession {
  Session* session;
};

template <> struct Joinable<SharedSession> {
  static Session* open(SharedSession shared, const Options& /*options*/) { return shared.session; }
};

namespace python {
namespace {

struct RowFunction final : Function {
  Registration::Row row;
  Backend& (*backend)();

  RowFunction(Registration::Row row, Backend& (*backend)()) : row(row), backend(backend) {}
  void run(Reader& in, Writer& out) const override {
    if (backend != nullptr) in.backend = &backend();
    row.run(in, out);
  }
};

struct Source {
  std::string_view description;
  std::deque<RowFunction> functions;
};

/// Never destroyed, since Python's exit handlers may make calls.
std::deque<Source>& sources() {
  static auto& all = *new std::deque<Source>;
  return all;
}

void list_sources(Reader& in, Writer& out) {
  if (auto* const shared = std::bit_cast<Session*>(in.count())) [[maybe_unused]]
    static const auto* const context = new Context(SharedSession{shared}); // never deleted: the package ends it
  out.add_count(sources().size());
  for (const Source& source : sources()) {
    write(out, source.description);
    out.add_count(source.functions.size());
    for (const RowFunction& function : source.functions) {
      write(out, std::string_view(function.row.key));
      out.add_count(reinterpret_cast<std::uintptr_t>(static_cast<const Function*>(&function)));
    }
  }
}

} // namespace

Registration::Registration(std::initializer_list<Row> rows, const char* description, Backend& (*backend)()) {
  Source& source = sources().emplace_back(Source{description, {}});
  for (const Row& row : rows) source.functions.emplace_back(row, backend);
}

const Function* directory() {
  static const RowFunction function({"", list_sources}, nullptr);
  return &function;
}

const char* version() { return SHARDGRAD_VERSION; }

} // namespace python
} // namespace shardgrad::detail
