// The bytes of a checkpoint, whatever the types. docs/data.md gives the format.
#pragma once

#include <shardgrad/exec/layout.h>
#include <shardgrad/io/path.h>
#include <shardgrad/support/bytes.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shardgrad::detail {

class File;
class SharedOutput;

/// The encoded size of every value of a type, or nothing if it varies.
using FixedSize = std::optional<std::size_t>;

/// "KIND<A,B>", or "{A,B}" without a kind.
std::string type_name(const std::string& kind, const std::vector<std::string>& parts);

std::uint64_t take_count(Reader& in);
/// A count of items that follow, refused if the bytes that are left cannot hold them.
std::size_t take_length(Reader& in, FixedSize item_size);
bool take_flag(Reader& in);
[[noreturn]] void throw_nested_sharded();
[[noreturn]] void throw_repeated_keys();

/// Every member but `catalogue` is collective. The file at `path` is untouched until `commit`.
class CheckpointWriter {
public:
  CheckpointWriter(const Path& path, const std::vector<std::string>& types);
  ~CheckpointWriter();

  /// Takes the replicated values.
  Bytes& catalogue() { return catalogue_; }
  /// Writes a sharded value. `encode` appends a run of this rank's elements.
  void put_section(const Layout& layout, FixedSize element_size, EncodeElements encode);
  void commit();

private:
  std::unique_ptr<SharedOutput> output_;
  Bytes catalogue_;
  std::uint64_t end_;
};

class CheckpointReader {
public:
  /// Collective: checks the version, the checksum and the types.
  CheckpointReader(const Path& path, const std::vector<std::string>& types);
  ~CheckpointReader();

  /// Has `decode` read all the replicated values, and puts the file's name on its errors.
  void read_catalogue(FunctionRef<void(Reader&)> decode);
  /// Collective: reads the sharded value that comes next in the catalogue. `allocate` gets its layout, and then
  /// `decode` gets each run of this rank's elements.
  void take_section(FixedSize element_size, FunctionRef<void(const Layout&)> allocate, DecodeElements decode);

private:
  std::unique_ptr<File> file_;
  Bytes catalogue_bytes_;
  Reader catalogue_{{}};
};

} // namespace shardgrad::detail
