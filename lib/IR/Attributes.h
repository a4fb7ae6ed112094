// An op's attributes are ordinary members. Listing them is all that printing, parsing and comparing need.
#pragma once

#include "IR/IR.h"

#include <llvm/ADT/STLExtras.h>

// In an op, or in a struct that is an attribute. A member may be a bool, an integer, a string, a NAMED_ENUM, a
// function, a location, such a struct or a pointer to one, or a vector or an optional of any of those. Zero or empty is
// its default.
#define ATTRIBUTES(...)                                                                                                \
  auto attributes() { return std::tie(__VA_ARGS__); }                                                                  \
  auto attributes() const { return std::tie(__VA_ARGS__); }                                                            \
  static constexpr llvm::StringRef attributeNames = #__VA_ARGS__

// An enumeration whose values have names in the text.
#define NAMED_ENUM(Name, ...)                                                                                          \
  enum class Name : std::uint8_t;                                                                                      \
  constexpr llvm::StringRef namesOf(Name) { return #__VA_ARGS__; }                                                     \
  enum class Name : std::uint8_t { __VA_ARGS__ }

namespace sgc {

// The printer writes what it is given here, and the parser overwrites it. Names are separated by commas.
class AttributeText {
public:
  using Item = llvm::function_ref<void(std::size_t)>;
  struct Member {
    bool isFlag, isSet;
  };

  virtual void integer(std::int64_t& value) = 0;
  virtual void text(llvm::StringRef& value) = 0;
  virtual void choice(std::size_t& position, llvm::StringRef names) = 0;
  virtual void function(Function*& value) = 0;
  virtual void location(const Location*& value) = 0;
  virtual void sourceType(const SourceType*& value) = 0;
  virtual void list(std::size_t size, Item item) = 0;
  // Calls `item` for the members that are set. A flag has nothing after its name.
  virtual void record(llvm::StringRef names, llvm::ArrayRef<Member> members, Item item) = 0;
  // Where what is read is kept. Null when printing.
  Module* owner = nullptr;

protected:
  ~AttributeText() = default;
};

llvm::SmallVector<llvm::StringRef> splitNames(llvm::StringRef names);

template <class E> llvm::StringRef nameOf(E value) { return splitNames(namesOf(value))[static_cast<int>(value)]; }

template <class E> std::optional<E> enumNamed(llvm::StringRef name) {
  static const auto names = splitNames(namesOf(E()));
  const auto* found = llvm::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<E>(found - names.begin()));
}

// An enumeration is always shown, since its first value means something too.
template <class T> bool isSet(const T& value) {
  if constexpr (std::is_enum_v<T>) return true;
  else if constexpr (requires { value.empty(); }) return !value.empty();
  else return value != T{};
}

template <class T> void transcribe(T& value, AttributeText& text) {
  if constexpr (std::is_same_v<T, bool>) {
    value = true;
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    text.integer(value);
  } else if constexpr (std::is_same_v<T, llvm::StringRef>) {
    text.text(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    llvm::StringRef view = value;
    text.text(view);
    value = view.str();
  } else if constexpr (std::is_same_v<T, const SourceType*>) {
    text.sourceType(value);
  } else if constexpr (requires { value.emplace(); }) {
    transcribe(value ? *value : value.emplace(), text);
  } else if constexpr (std::is_same_v<T, Function*>) {
    text.function(value);
  } else if constexpr (std::is_same_v<T, const Location*>) {
    text.location(value);
  } else if constexpr (std::is_enum_v<T>) {
    auto position = static_cast<std::size_t>(value);
    text.choice(position, namesOf(value));
    value = static_cast<T>(position);
  } else if constexpr (std::is_pointer_v<T>) {
    auto copy = value ? *value : std::remove_cvref_t<decltype(*value)>();
    transcribe(copy, text);
    if (text.owner) value = text.owner->keep(std::move(copy));
  } else if constexpr (requires { value.emplace_back(); }) {
    text.list(value.size(),
              [&](std::size_t k) { transcribe(k < value.size() ? value[k] : value.emplace_back(), text); });
  } else {
    std::apply(
        [&]<class... M>(M&... members) {
          const std::array<AttributeText::Member, sizeof...(M)> states{{{std::is_same_v<M, bool>, isSet(members)}...}};
          text.record(T::attributeNames, states, [&]([[maybe_unused]] std::size_t wanted) {
            [[maybe_unused]] std::size_t k = 0;
            ((k++ == wanted ? transcribe(members, text) : void()), ...);
          });
        },
        value.attributes());
  }
}

} // namespace sgc
