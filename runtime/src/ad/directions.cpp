#include <shardgrad/ad/directions.h>

namespace shardgrad::detail {

void Slopes::add_one(std::size_t direction) const {
  if (first && of_floats) as<float>(first)[direction] += 1;
  else if (first) as<double>(first)[direction] += 1;
}

double Slopes::take() const {
  return !first ? 0 : of_floats ? std::exchange(*as<float>(first), 0) : std::exchange(*as<double>(first), 0);
}

void Slopes::copy(std::size_t from, std::size_t count, double* to) const {
  if (!first) std::fill_n(to, count, 0);
  else if (of_floats) std::copy_n(as<float>(first) + from, count, to);
  else std::copy_n(as<double>(first) + from, count, to);
}

Slopes SlopesByAddress::of(const void* real, bool is_float) const {
  const auto after = std::ranges::upper_bound(runs_, as<const std::byte>(real), {}, &Run::reals);
  if (after == runs_.begin() || !is_within(real, after[-1].reals, after[-1].bytes)) return {};
  return {after[-1].slopes + static_cast<std::size_t>(bytes_between(after[-1].reals, real)) * width_, is_float};
}

void WideShadow::add(int /*site*/, void* plain, std::size_t bytes, unsigned reals, Owner owner) {
  blocks_.push_back(
      {as<std::byte>(plain), as<std::byte>(memory_->allocate(bytes * width_, Fill::zeros)), bytes, reals, owner});
}

// Its numbers are all zero, so a word that leads into one of the pieces, or just past one, is a pointer.
void WideShadow::widen_pointers() const {
  std::vector<Block> sorted = blocks_;
  std::ranges::sort(sorted, {}, &Block::plain);
  for (const Block& block : blocks_)
    for (std::size_t offset = 0; offset + sizeof(void*) <= block.bytes; offset += sizeof(void*)) {
      const auto* const word = load<const std::byte*>(block.plain + offset);
      const auto after = word ? std::ranges::upper_bound(sorted, word, {}, &Block::plain) : sorted.begin();
      if (after == sorted.begin() || !is_within(word, after[-1].plain, after[-1].bytes + 1)) continue;
      store(block.wide + offset * width_, after[-1].wide + static_cast<std::size_t>(word - after[-1].plain) * width_);
    }
}

void* WideShadow::reduced_in(Tape& tape, int position) const {
  for (const Block& block : blocks_)
    tape.reduced.add(position, block.wide, block.bytes * width_, block.reals, block.owner);
  return root_;
}

} // namespace shardgrad::detail
