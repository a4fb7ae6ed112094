#include "IR/SourceType.h"
#include "IR/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace sgc {
namespace {

class Parser final : AttributeText {
public:
  Parser(llvm::StringRef text, llvm::StringRef fileName, Module& module)
      : rest(text), fileName(fileName), module(module) {
    owner = &module;
  }

  llvm::Error run() {
    for (skipLines(); !rest.empty(); skipLines())
      at("#") ? defineLocation() : at("!") ? defineSourceType() : defineFunction();
    for (const auto& [name, callee] : functions)
      if (!defined.contains(name)) fail("@" + name + " is not defined");
    return problem.empty() ? llvm::Error::success() : llvm::createStringError(problem);
  }

private:
  static constexpr unsigned deepest = 1000;

  // Ends the input, so that every loop stops.
  void fail(const llvm::Twine& message) {
    if (problem.empty()) problem = (fileName + ":" + llvm::Twine(line) + ": " + message).str();
    rest = {};
  }

  void skipLines() {
    for (;; ++line) {
      if (accept("//")) rest = rest.drop_until([](char c) { return c == '\n'; });
      if (!accept("\n")) return;
    }
  }

  bool at(llvm::StringRef token) { return (rest = rest.ltrim(" \t\r")).starts_with(token); }
  bool accept(llvm::StringRef token) { return at(token) && rest.consume_front(token); }
  void expect(llvm::StringRef token) {
    if (!accept(token)) fail("expected '" + token + "'");
  }

  llvm::StringRef word() {
    rest = rest.ltrim(' ');
    const llvm::StringRef text = rest.take_while(
        [](char c) { return llvm::isAlnum(c) || !llvm::isASCII(c) || llvm::StringRef("_.+-$").contains(c); });
    rest = rest.drop_front(text.size());
    if (text.empty()) fail("expected a name or a number");
    return text;
  }

  std::int64_t integer() {
    std::int64_t value = 0;
    if (word().getAsInteger(10, value)) fail("expected an integer");
    return value;
  }

  void integer(std::int64_t& value) override { value = integer(); }
  void text(llvm::StringRef& value) override { value = quoted(); }

  void choice(std::size_t& position, llvm::StringRef names) override {
    const auto all = splitNames(names);
    const llvm::StringRef name = word();
    if (const auto* found = llvm::find(all, name); found != all.end()) position = found - all.begin();
    else fail("'" + name + "' is not one of: " + names);
  }

  void function(Function*& value) override {
    expect("@");
    value = functionNamed(word());
  }

  void location(const Location*& value) override {
    expect("#");
    const llvm::StringRef name = word();
    if (locations.contains(name)) value = locations[name];
    else fail("#" + name + " is not defined");
  }

  // Types may refer to one another, so one exists from its first mention.
  void sourceType(const SourceType*& value) override {
    expect("!");
    const SourceType*& known = sourceTypes[word()];
    value = known = known ? known : module.keep(SourceType());
  }

  void defineSourceType() {
    const SourceType* type = nullptr;
    sourceType(type);
    expect("=");
    transcribe(const_cast<SourceType&>(*type), *this);
  }

  void list(std::size_t /*size*/, Item item) override {
    expect("[");
    for (std::size_t k = 0; !rest.empty() && !accept("]"); accept(",")) item(k++);
  }

  void record(llvm::StringRef names, llvm::ArrayRef<Member> members, Item item) override {
    expect("<");
    for (std::size_t k = 0; !rest.empty() && !accept(">"); accept(",")) {
      choice(k, names);
      if (rest.empty()) return;
      if (!members[k].isFlag) expect("=");
      item(k);
    }
  }

  void defineLocation() {
    expect("#");
    const llvm::StringRef name = word();
    expect("=");
    Location place{.file = quoted()};
    for (unsigned* number : {&place.line, &place.column}) {
      expect(":");
      *number = integer();
    }
    if (accept("in ")) place.function = quoted();
    place.inLibrary = accept("library");
    if (accept("from")) location(place.caller);
    locations[name] = module.keep(place);
  }

  llvm::StringRef quoted() {
    expect("\"");
    std::string text;
    while (!rest.empty() && !rest.consume_front("\"")) {
      if (rest.consume_front("\\\\")) {
        text += '\\';
      } else if (rest.size() > 2 && rest.consume_front("\\")) {
        text += static_cast<char>(llvm::hexDigitValue(rest[0]) << 4 | llvm::hexDigitValue(rest[1]));
        rest = rest.drop_front(2);
      } else {
        text += rest.front();
        rest = rest.drop_front();
      }
    }
    return module.keep(text);
  }

  Function* functionNamed(llvm::StringRef name) {
    Function*& function = functions[name];
    if (!function) function = module.addFunction(name);
    return function;
  }

  // Text that names no locations stands for its own source.
  const Location* here() {
    return locations.empty() ? module.keep(Location{.file = fileName, .line = line, .column = 1}) : nullptr;
  }

  Type type() {
    expect(":");
    llvm::StringRef name = word();
    const bool lanes = name.consume_back("xN");
    const auto scalar = enumNamed<Scalar>(name);
    if (!scalar) fail("unknown type '" + name + "'");
    return {scalar.value_or(Scalar::Bool), lanes};
  }

  // Each with its whole name, which `define` then gives to the real value.
  llvm::SmallVector<Value> definitions() {
    llvm::SmallVector<Value> all;
    for (; accept("%"); accept(",")) {
      const llvm::StringRef name = word();
      all.push_back({.type = type(), .name = name});
      if (at("!")) sourceType(all.back().pointee);
    }
    return all;
  }

  void define(const Value& read, Value* value) {
    const llvm::StringRef stem = read.name.split('.').first;
    value->name = llvm::all_of(stem, llvm::isDigit) ? "" : stem;
    value->pointee = read.pointee;
    values[read.name] = value;
  }

  Value* constant() {
    const std::string digits = word().str();
    const Type of = type();
    return module.constant(of, of.isReal() ? std::bit_cast<std::int64_t>(std::strtod(digits.c_str(), nullptr))
                                           : std::strtoll(digits.c_str(), nullptr, 10));
  }

  void uses(Values& into) {
    do {
      if (accept("%")) {
        const llvm::StringRef name = word();
        if (!values.contains(name)) return fail("%" + name + " is not defined");
        into.push_back(values[name]);
      } else if (at("-") || at("inf:") || at("nan:") || (!rest.empty() && llvm::isDigit(rest.front()))) {
        into.push_back(constant());
      }
    } while (accept(","));
  }

  void defineFunction() {
    expect("func");
    expect("@");
    const llvm::StringRef name = word();
    Function* function = functionNamed(name);
    if (!defined.insert(name).second) return fail("@" + name + " is defined twice");
    function->location = here();
    values.clear();
    function->isEntry = accept("entry");
    if (function->isEntry) list(0, [&](std::size_t) { function->differentiable.push_back(integer() != 0); });
    block(function->body, 0);
    if (accept("at ")) location(function->location);
    sourceTypes.clear();
  }

  void block(Block* block, unsigned depth) {
    if (depth > deepest) return fail("blocks are nested too deeply");
    if (accept("(")) {
      for (const Value& read : definitions()) define(read, module.addArgument(block, read.type));
      expect(")");
    }
    expect("{");
    for (skipLines(); !rest.empty() && !at("}"); skipLines()) {
      if (accept("yield")) uses(block->yields);
      else op(block, depth);
    }
    expect("}");
  }

  void op(Block* into, unsigned depth) {
    const llvm::SmallVector<Value> results = definitions();
    if (!results.empty()) expect("=");
    const llvm::StringRef spelling = word();
    const OpInfo* info = OpInfo::named(spelling);
    if (!info) return fail("unknown op '" + spelling + "'");
    Op* op = module.addOp(info->create());
    op->location = here();
    into->append(op);
    for (const Value& read : results) define(read, module.addResult(op, read.type));
    uses(op->operands);
    if (at("<")) info->transcribeAttributes(*op, *this);
    while (at("(") || at("{")) block(module.addBlock(op), depth + 1);
    if (accept("at ")) location(op->location);
  }

  llvm::StringRef rest, fileName;
  unsigned line = 1;
  Module& module;
  std::string problem;
  llvm::StringMap<Value*> values;
  llvm::StringMap<Function*> functions;
  llvm::StringSet<> defined;
  llvm::StringMap<const SourceType*> sourceTypes;
  llvm::StringMap<const Location*> locations;
};

} // namespace

llvm::Error parse(llvm::StringRef text, llvm::StringRef fileName, Module& module) {
  return Parser(text, fileName, module).run();
}

} // namespace sgc
