#include "IR/Text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <charconv>

namespace sgc {
namespace {

class Printer {
public:
  explicit Printer(llvm::raw_ostream& out) : out(out) {}

  void print(const Function& function) {
    out << "func @" << function.name;
    if (function.isEntry) {
      out << " entry[";
      llvm::ListSeparator comma;
      for (const bool differentiable : function.differentiable) out << comma << (differentiable ? 1 : 0);
      out << ']';
    }
    print(*function.body, 0);
    out << "\n\n";
  }

private:
  const std::string& name(const Value* value) {
    std::string& text = names[value];
    if (text.empty()) {
      const unsigned earlier = taken[value->name]++;
      text = value->name.str();
      if (text.empty()) text = std::to_string(earlier);
      else if (earlier > 0) text += "." + std::to_string(earlier);
    }
    return text;
  }

  void uses(llvm::ArrayRef<Value*> values) {
    llvm::ListSeparator comma(",");
    for (const Value* value : values) {
      out << comma << ' ';
      if (!value->isConstant()) out << '%' << name(value);
      else if (const auto real = value->real()) out << shortestDigits(*real) << ':' << spell(value->type);
      else out << value->op->imm << ':' << spell(value->type);
    }
  }

  static std::string spell(Type type) {
    return scalarNames[static_cast<int>(type.scalar)].str() + (type.lanes ? "xN" : "");
  }

  void definitions(llvm::ArrayRef<Value*> values) {
    llvm::interleaveComma(values, out,
                          [&](const Value* value) { out << '%' << name(value) << ": " << spell(value->type); });
  }

  void print(const Block& block, unsigned depth) {
    if (!block.arguments.empty()) {
      out << " (";
      definitions(block.arguments);
      out << ')';
    }
    out << " {\n";
    for (const Op* op : block.ops) print(*op, depth + 1);
    if (!block.yields.empty()) {
      out.indent(2 * depth + 2) << "yield";
      uses(block.yields);
      out << '\n';
    }
    out.indent(2 * depth) << '}';
  }

  void print(const Op& op, unsigned depth) {
    out.indent(2 * depth);
    definitions(op.results);
    out << (op.results.empty() ? "" : " = ") << op.info().spelling;
    if (op.callee) out << " @" << op.callee->name;
    uses(op.operands);
    if (op.imm != 0) out << " #" << op.imm;
    if (!op.text.empty()) {
      out << " \"";
      llvm::printEscapedString(op.text, out);
      out << '"';
    }
    if (!op.numbers.empty()) {
      out << " [";
      llvm::interleaveComma(op.numbers, out);
      out << ']';
    }
    for (const auto [bit, flag] : llvm::enumerate(flagNames))
      if (op.has(static_cast<Flag>(bit))) out << " !" << flag;
    for (const Block* block : op.blocks) print(*block, depth);
    out << '\n';
  }

  llvm::raw_ostream& out;
  llvm::DenseMap<const Value*, std::string> names;
  llvm::StringMap<unsigned> taken;
};

} // namespace

std::string shortestDigits(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

void print(const Function& function, llvm::raw_ostream& out) { Printer(out).print(function); }

} // namespace sgc
