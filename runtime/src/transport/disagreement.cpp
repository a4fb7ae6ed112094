#include "transport/disagreement.h"

#include "support/exceptions.h"

#include <shardgrad/support/codec.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {
namespace {

struct NamedClaim {
  std::string call, argument;
  std::uint64_t fingerprint = 0;

  bool operator==(const NamedClaim&) const = default;
};

struct Arrival {
  int rank = 0;
  std::uint64_t digest = 0;
  std::string call;
  std::vector<NamedClaim> claims;
  bool gives_up = false;
  /// Encoded, if it gives up and has caught the exception.
  std::vector<std::byte> exception;
};

using Arrivals = std::vector<Arrival>;

std::string within(const std::string& inner, const std::string& outer) {
  return inner == outer ? inner : inner + " in " + outer;
}

/// A name is quoted, and a phrase is not.
std::string quoted(const std::string& argument) {
  return argument.find(' ') == std::string::npos ? "'" + argument + "'" : argument;
}

std::string different_calls(const Arrival& a, const std::string& first, const Arrival& b, const std::string& second) {
  return "rank " + std::to_string(a.rank) + " reached " + first + " while rank " + std::to_string(b.rank) +
         " reached " + second;
}

/// Empty if neither rank claims anything that the other denies.
std::string contradiction(const Arrival& a, const Arrival& b) {
  if (a.call != b.call) return different_calls(a, a.call, b, b.call);
  auto [left, right] = std::ranges::mismatch(a.claims, b.claims);
  if (left == a.claims.end() || right == b.claims.end()) return "";
  if (left->call != right->call || left->argument != right->argument)
    return different_calls(a, within(left->call, a.call), b, within(right->call, b.call));

  const std::string call = within(left->call, a.call);
  std::string names;
  std::size_t count = 0;
  for (; left != a.claims.end() && right != b.claims.end() && !left->argument.empty(); ++left, ++right)
    if (*left != *right) names += (count++ == 0 ? "" : " and ") + quoted(left->argument);
  return "ranks " + std::to_string(a.rank) + " and " + std::to_string(b.rank) + " passed different arguments to " +
         call + ": " + names + (count == 1 ? " differs" : " differ");
}

} // namespace

Bytes describe_arrival(const Communicator& comm) {
  Arrival mine{comm.rank(), comm.digest(), comm.calls().outermost(), {}, comm.collective() == Collective::give_up, {}};
  for (const OpenCalls::Claim& each : comm.calls().unconfirmed())
    mine.claims.push_back({each.call, each.argument ? each.argument : "", each.fingerprint});
  Bytes bytes;
  if (mine.gives_up && std::uncaught_exceptions() == 0 && std::current_exception())
    encode_exception(bytes, std::current_exception());
  mine.exception.assign(bytes.view().begin(), bytes.view().end());
  bytes.clear();
  encode(bytes, Arrivals{mine});
  return bytes;
}

void merge_arrivals(Bytes& left, const Bytes& right) {
  auto arrivals = decoded<Arrivals>(left);
  for (const Arrival& other : decoded<Arrivals>(right))
    if (arrivals.size() == 1 && other.digest != arrivals[0].digest) arrivals.push_back(other);
  left.clear();
  encode(left, arrivals);
}

void throw_disagreement(const Bytes& arrivals) {
  const auto both = decoded<Arrivals>(arrivals);
  const Arrival &a = both.front(), &b = both.back();
  if (const std::string cause = contradiction(a, b); !cause.empty()) throw std::logic_error("shardgrad: " + cause);
  const Arrival& thrower = a.gives_up ? a : b;
  if (!thrower.exception.empty()) throw_decoded(Reader(thrower.exception));
  if (thrower.gives_up)
    throw std::logic_error("shardgrad: rank " + std::to_string(thrower.rank) + " alone threw in " + a.call);
  throw std::logic_error("shardgrad: ranks " + std::to_string(a.rank) + " and " + std::to_string(b.rank) +
                         " reached different operations, or different sizes, within " + a.call);
}

} // namespace shardgrad::detail
