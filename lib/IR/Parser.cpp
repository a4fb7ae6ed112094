#include "IR/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace sgc {
namespace {

class Parser {
public:
  Parser(llvm::StringRef text, llvm::StringRef fileName, Module& module)
      : rest(text), fileName(fileName), module(module) {}

  llvm::Error run() {
    for (skipLines(); !rest.empty(); skipLines()) function();
    for (const auto& [name, callee] : functions)
      if (!callee->location) fail("@" + name + " is not defined");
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
    const llvm::StringRef text =
        rest.take_while([](char c) { return llvm::isAlnum(c) || llvm::StringRef("_.+-").contains(c); });
    rest = rest.drop_front(text.size());
    if (text.empty()) fail("expected a name or a number");
    return text;
  }

  std::int64_t integer() {
    std::int64_t value = 0;
    if (word().getAsInteger(10, value)) fail("expected an integer");
    return value;
  }

  llvm::SmallVector<std::int64_t, 0> integers() {
    llvm::SmallVector<std::int64_t, 0> list;
    while (!rest.empty() && !accept("]")) {
      list.push_back(integer());
      accept(",");
    }
    return list;
  }

  llvm::StringRef quoted() {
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

  const Location* here() { return module.keep(Location{.file = fileName, .line = line, .column = 1}); }

  Type type() {
    expect(":");
    llvm::StringRef name = word();
    const bool lanes = name.consume_back("xN");
    const auto* scalar = llvm::find(scalarNames, name);
    if (scalar == scalarNames.end()) return fail("unknown type '" + name + "'"), Type();
    return {static_cast<Scalar>(scalar - scalarNames.begin()), lanes};
  }

  void definitions(llvm::function_ref<Value*(Type, llvm::StringRef)> define) {
    while (accept("%")) {
      const llvm::StringRef name = word(), stem = name.split('.').first;
      values[name] = define(type(), llvm::all_of(stem, llvm::isDigit) ? "" : stem);
      accept(",");
    }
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
      } else if (at("-") || at("inf") || at("nan") || (!rest.empty() && llvm::isDigit(rest.front()))) {
        into.push_back(constant());
      }
    } while (accept(","));
  }

  void function() {
    expect("func");
    expect("@");
    Function* function = functionNamed(word());
    if (function->location) return fail("@" + function->name + " is defined twice");
    function->location = here();
    values.clear();
    if (accept("entry[")) {
      function->isEntry = true;
      for (const std::int64_t flag : integers()) function->differentiable.push_back(flag != 0);
    }
    block(function->body, 0);
  }

  void block(Block* block, unsigned depth) {
    if (depth > deepest) return fail("blocks are nested too deeply");
    if (accept("(")) {
      definitions([&](Type type, llvm::StringRef name) { return module.addArgument(block, type, name); });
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
    Op* op = module.makeOp(Kind::Const);
    op->location = here();
    into->append(op);
    definitions([&](Type type, llvm::StringRef name) { return module.addResult(op, type, name); });
    if (!op->results.empty()) expect("=");
    const llvm::StringRef spelling = word();
    const OpInfo* info = llvm::find_if(opTable(), [&](const OpInfo& each) { return each.spelling == spelling; });
    if (info == opTable().end()) return fail("unknown op '" + spelling + "'");
    op->kind = static_cast<Kind>(info - opTable().begin());
    if (accept("@")) op->callee = functionNamed(word());
    uses(op->operands);
    if (accept("#")) op->imm = integer();
    if (accept("\"")) op->text = quoted();
    if (accept("[")) op->numbers = integers();
    while (accept("!")) {
      const auto* flag = llvm::find(flagNames, word());
      if (flag == std::end(flagNames)) return fail("unknown flag");
      op->set(static_cast<Flag>(flag - flagNames));
    }
    while (at("(") || at("{")) block(module.addBlock(op), depth + 1);
  }

  llvm::StringRef rest, fileName;
  unsigned line = 1;
  Module& module;
  std::string problem;
  llvm::StringMap<Value*> values;
  llvm::StringMap<Function*> functions;
};

} // namespace

llvm::Error parse(llvm::StringRef text, llvm::StringRef fileName, Module& module) {
  return Parser(text, fileName, module).run();
}

} // namespace sgc
