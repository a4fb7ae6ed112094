#include "messages/region.h"

#include "messages/attached.h"

#include <shardgrad/ad/memory.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>

namespace shardgrad::detail {

/// One item of a derived datatype, in reals.
struct TypeMap {
  struct Run {
    std::size_t first, count;
  };

  std::vector<Run> runs;
  std::size_t size = 0, extent = 0;
};

namespace {

[[noreturn]] void throw_not_reals() {
  throw std::invalid_argument("its datatype does not pick whole reals from the start of its buffer onward");
}

std::size_t whole_reals(std::ptrdiff_t bytes, std::size_t real_size) {
  if (bytes < 0 || static_cast<std::size_t>(bytes) % real_size != 0) throw_not_reals();
  return static_cast<std::size_t>(bytes) / real_size;
}

bool is_predefined(MPI_Datatype type) {
  int integers = 0, addresses = 0, types = 0, combiner = 0;
  MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  return combiner == MPI_COMBINER_NAMED;
}

// Has MPI pack an array whose words tell their own positions, which works for any datatype. The bits are scrambled, so
// that a word made of parts of two is all but sure to tell none.
template <class Word> TypeMap find_pattern(MPI_Datatype type) {
  constexpr auto scramble = static_cast<Word>(0x9E3779B97F4A7C15), unscramble = static_cast<Word>(0xF1DE83E19937733D);
  static_assert(static_cast<Word>(scramble * unscramble) == 1);
  MPI_Aint lowest = 0, extent = 0, first = 0, span = 0;
  int bytes = 0, room = 0, packed_bytes = 0;
  MPI_Type_get_extent(type, &lowest, &extent);
  MPI_Type_get_true_extent(type, &first, &span);
  MPI_Type_size(type, &bytes);
  TypeMap pattern{{}, whole_reals(bytes, sizeof(Word)), whole_reals(extent, sizeof(Word))};
  if (bytes == 0) return pattern;

  std::vector<Word> words(whole_reals(first, sizeof(Word)) + whole_reals(span, sizeof(Word)));
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = static_cast<Word>(i) * scramble;
  MPI_Pack_size(1, type, MPI_COMM_SELF, &room);
  std::vector<Word> packed(static_cast<std::size_t>(room) / sizeof(Word) + 1);
  MPI_Pack(words.data(), 1, type, packed.data(), room, &packed_bytes, MPI_COMM_SELF);
  if (packed_bytes != bytes) throw_not_reals();
  for (const Word word : std::span(packed).first(pattern.size)) {
    const std::size_t position = static_cast<Word>(word * unscramble);
    if (position >= words.size()) throw_not_reals();
    if (pattern.runs.empty() || pattern.runs.back().first + pattern.runs.back().count != position)
      pattern.runs.push_back({position, 0});
    ++pattern.runs.back().count;
  }
  return pattern;
}

template <class Word> std::shared_ptr<const TypeMap> pattern_of(MPI_Datatype type) {
  return attached_to<TypeMap, MPI_Type_create_keyval, MPI_Type_get_attr, MPI_Type_set_attr>(
      type, [&] { return find_pattern<Word>(type); });
}

} // namespace

Region::Region(MPI_Datatype type, std::ptrdiff_t first, std::ptrdiff_t count, std::size_t real_size)
    : of_floats_(real_size == sizeof(float)) {
  if (count <= 0) return;
  if (is_predefined(type)) {
    int bytes = 0;
    MPI_Type_size(type, &bytes);
    first_ = whole_reals(first * bytes, real_size);
    size_ = whole_reals(count * bytes, real_size);
  } else {
    pattern_ = of_floats_ ? pattern_of<std::uint32_t>(type) : pattern_of<std::uint64_t>(type);
    first_ = whole_reals(first, 1) * pattern_->extent;
    size_ = static_cast<std::size_t>(count) * pattern_->size;
  }
}

void Region::keep_first(std::size_t bytes) {
  size_ = std::min(size_, bytes / (of_floats_ ? sizeof(float) : sizeof(double)));
}

void Region::for_each_real(const void* buffer, auto visit) const {
  const auto visit_all = [&](auto* reals) {
    const auto visit_run = [&](std::size_t first, std::size_t count, std::size_t done) {
      for (std::size_t i = 0; i < count; ++i) visit(reals[first + i], done + i);
      return count;
    };
    if (!pattern_) return void(visit_run(first_, size_, 0));
    for (std::size_t done = 0, item = first_; done < size_; item += pattern_->extent)
      for (const TypeMap::Run& run : pattern_->runs)
        done += visit_run(item + run.first, std::min(run.count, size_ - done), done);
  };
  of_floats_ ? visit_all(as<float>(buffer)) : visit_all(as<double>(buffer));
}

void Region::read(const void* buffer, std::vector<double>& into) const {
  into.resize(into.size() + size_);
  double* const reals = into.data() + into.size() - size_;
  if (buffer) for_each_real(buffer, [&](auto real, std::size_t k) { reals[k] = real; });
}

void Region::write(void* buffer, const double* reals) const {
  for_each_real(buffer, [&]<class Real>(Real& real, std::size_t k) { real = static_cast<Real>(reals[k]); });
}

void Region::add(void* buffer, const double* reals) const {
  for_each_real(buffer, [&]<class Real>(Real& real, std::size_t k) { real += static_cast<Real>(reals[k]); });
}

void Region::clear(void* buffer) const {
  for_each_real(buffer, [](auto& real, std::size_t /*k*/) { real = 0; });
}

} // namespace shardgrad::detail
