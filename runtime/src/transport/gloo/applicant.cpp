#include "transport/gloo/applicant.h"

#include <array>
#include <charconv>
#include <limits>

namespace shardgrad::detail {
namespace {

constexpr std::string_view path_start = "/shardgrad";

} // namespace

std::string Applicant::path() const {
  std::string text(path_start);
  for (const std::uint64_t field : {static_cast<std::uint64_t>(round), static_cast<std::uint64_t>(rank),
                                    static_cast<std::uint64_t>(ranks), version, job, binary, process})
    text.append("/").append(std::to_string(field));
  return text;
}

std::optional<Applicant> Applicant::from_path(std::string_view path) {
  if (!path.starts_with(path_start)) return std::nullopt;
  const char *at = path.data() + path_start.size(), *const end = path.data() + path.size();
  std::array<std::uint64_t, 7> fields{};
  for (std::uint64_t& field : fields) {
    if (at == end || *at != '/') return std::nullopt;
    const auto [next, error] = std::from_chars(at + 1, end, field);
    if (error != std::errc()) return std::nullopt;
    at = next;
  }
  const auto [round, rank, ranks, version, job, binary, process] = fields;
  if (round > static_cast<std::uint64_t>(Round::addresses) || rank >= ranks || ranks > std::numeric_limits<int>::max())
    return std::nullopt;
  return Applicant{
      static_cast<Round>(round), static_cast<int>(rank), static_cast<int>(ranks), version, job, binary, process};
}

} // namespace shardgrad::detail
