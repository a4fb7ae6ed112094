// What a process says of itself in each request to the master, and how the master's answers are told from others'.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shardgrad::detail {

/// In each round, every rank posts a record for each rank, and gets those that were meant for it.
enum class Round : std::uint8_t { hosts, addresses };

/// No record is longer, and all that a rank posts in a round are equally long.
inline constexpr std::size_t longest_record = 256;
/// The start of every answer.
inline constexpr std::string_view master_greeting = "shardgrad: ";

struct Applicant {
  Round round = Round::hosts;
  int rank = 0;
  int ranks = 0;
  /// `process` is random, and tells a second process with a rank's number from the first one asking again.
  std::uint64_t version = 0, job = 0, binary = 0, process = 0;

  std::string path() const;
  static std::optional<Applicant> from_path(std::string_view path);
};

} // namespace shardgrad::detail
