#include <shardgrad/ad/results.h>
#include <shardgrad/python/wire.h>

#include <ranges>
#include <sstream>

namespace shardgrad::detail::python {

Keeper::~Keeper() {
  for (const auto& [object, destroy] : std::views::reverse(objects_)) destroy(object);
}

void Keeper::adopt(void* object, void (*destroy)(void*)) { objects_.emplace_back(object, destroy); }

Writer::Writer() : Reply{Error::none, 0, nullptr} {}
Writer::~Writer() = default;

void Writer::add(const Part& part) {
  parts_.push_back(part);
  count = parts_.size();
  parts = parts_.data();
}

void Writer::add_count(std::size_t number) { add({nullptr, number, -1}); }

void Writer::add_array(const void* data, std::size_t bytes) {
  if (copies) std::copy_n(static_cast<const std::byte*>(data), bytes, add_room(bytes));
  else add({data, bytes, -1});
}

std::byte* Writer::add_room(std::size_t bytes) {
  std::byte* const room = keeper.keep([&] { return std::vector<std::byte>(bytes); }).data();
  add({room, bytes, -1});
  return room;
}

void Writer::fail(Error kind, const char* message) {
  error = kind;
  parts_.clear();
  write_copy(*this, std::string_view(message));
}

void write(Writer& out, const GradientCheck& check) {
  std::ostringstream text;
  text << check;
  write_copy(out, std::pair(static_cast<bool>(check), text.str()));
}

} // namespace shardgrad::detail::python
