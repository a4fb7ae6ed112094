// Reduced shadows: replicated ones that the bodies of a stage may add to. Each thread adds to a private copy, and a
// reduction sums the copies of all threads and ranks. Replicated code lists them, so every rank has the same list.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace shardgrad::detail {

/// Bits that say which kinds of real a shadow holds.
enum Reals : unsigned { doubles = 1, floats = 2 };

enum class Owner : unsigned char { local, parameter, storage_in_parameter };

/// A shadow, seen as reals of one kind. Whatever else it holds is never added to.
struct ReducedShadow {
  std::byte* shadow;
  std::size_t count;
  bool of_floats;
  Owner owner;
  int site;

  bool is_parameter() const { return owner != Owner::local; }
  std::size_t real_size() const { return of_floats ? sizeof(float) : sizeof(double); }
  std::size_t bytes() const { return count * real_size(); }

  /// Orders by kind, then address.
  using Key = std::pair<bool, std::uintptr_t>;
  static Key key_of(const void* address, bool is_float) {
    return {is_float, reinterpret_cast<std::uintptr_t>(address)};
  }
  Key key() const { return key_of(shadow, of_floats); }

  /// A pointer just past the end counts, since code may step back from it.
  bool holds(const void* address, bool is_float) const {
    return is_float == of_floats && key_of(address, is_float).second - key().second <= bytes();
  }
  bool ends_at(const ReducedShadow& next) const { return key_of(shadow + bytes(), of_floats) == next.key(); }
};

/// The site of the total of `accumulate`, which is reduced in the same way.
inline constexpr int totals_site = -1;

class ReducedShadows {
public:
  ReducedShadows();
  ReducedShadows(ReducedShadows&&) noexcept;
  ReducedShadows& operator=(ReducedShadows&&) noexcept;
  ReducedShadows& operator=(const ReducedShadows& other);
  ~ReducedShadows();

  void add(int site, void* shadow, std::size_t bytes, unsigned reals, Owner owner = Owner::local);
  /// Only a local's can go.
  void remove(const void* shadow);
  void clear();

  std::vector<ReducedShadow> locals(std::span<const int> sites) const;
  /// The members of a gradient touch each other, so they are listed together, and their copies touch too.
  std::vector<ReducedShadow> parameters(std::span<const int> sites) const;
  std::span<const ReducedShadow> all_parameters() const { return {parameters_.data(), parameters_.size()}; }
  std::size_t parameter_reals() const { return parameter_reals_; }

private:
  struct Positions;

  std::vector<ReducedShadow> locals_, parameters_;
  std::unique_ptr<Positions> positions_; // in locals_
  std::size_t removed_ = 0, parameter_reals_ = 0;
};

std::size_t total_count(std::span<const ReducedShadow> shadows);

/// Adds `scale` times the totals, which follow one another, to the shadows.
void add_totals(std::span<const ReducedShadow> shadows, const double* totals, double scale);

/// Adds `from` to `to`, and leaves it zero.
template <class To, class From> void move_into(To* to, From* from, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] += std::exchange(from[i], From());
}

} // namespace shardgrad::detail
