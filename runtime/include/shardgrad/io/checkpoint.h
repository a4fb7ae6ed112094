#pragma once

#include <shardgrad/exec/collective_call.h>
#include <shardgrad/io/checkpoint_codec.h>
#include <shardgrad/io/checkpoint_file.h>
#include <shardgrad/io/path.h>

#include <tuple>
#include <utility>

namespace shardgrad {

/// Collective: writes replicated and sharded values to one file. Whatever happens, `path` then holds either the
/// previous checkpoint or this one, whole.
template <class... Values> void save(const detail::Path& path, const Values&... values) {
  detail::CollectiveCall call("save");
  call.compare("path", path.text()).compare_type<void(Values * ...)>("the list of types");
  detail::CheckpointWriter file(path, {detail::stored_name<Values>()...});
  (detail::put_value(file.catalogue(), values, &file), ...);
  file.commit();
}

/// Collective: reads what `save` wrote, on any number of ranks. A damaged file or another list of types throws
/// std::runtime_error on every rank, and leaves the values as they were.
template <class... Values> void load(const detail::Path& path, Values&... values) {
  detail::CollectiveCall call("load");
  call.compare("path", path.text()).compare_type<void(Values * ...)>("the list of types");
  detail::CheckpointReader file(path, {detail::stored_name<Values>()...});
  std::tuple<Values...> loaded;
  file.read_catalogue([&](detail::Reader& in) { detail::take_value(in, loaded, &file); });
  std::tie(values...) = std::move(loaded);
}

} // namespace shardgrad
