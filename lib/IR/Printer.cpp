#include "IR/SourceType.h"
#include "IR/Text.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/UniqueVector.h>

#include <charconv>

namespace sgc {
namespace {

class Printer final : AttributeText {
public:
  // The locations and the types come first, so the function waits until all are known.
  void print(const Function& function, llvm::raw_ostream& to) {
    out << "func @" << function.name;
    if (function.isEntry) {
      out << " entry";
      list(function.differentiable.size(), [&](std::size_t k) { out << (function.differentiable[k] ? 1 : 0); });
    }
    print(*function.body, 0);
    printPlace(function.location);
    const std::string body = std::exchange(printed, "");
    for (std::size_t k = 0; k < sourceTypes.size(); ++k) {
      out << '!' << k << " = ";
      transcribe(const_cast<SourceType&>(*sourceTypes[k + 1]), *this);
      out << '\n';
    }
    to << locationTable << printed << body << "\n\n";
  }

private:
  static void quote(llvm::StringRef value, llvm::raw_ostream& to) {
    llvm::printEscapedString(value, to << '"');
    to << '"';
  }

  void integer(std::int64_t& value) override { out << value; }
  void text(llvm::StringRef& value) override { quote(value, out); }
  void choice(std::size_t& position, llvm::StringRef names) override { out << splitNames(names)[position]; }
  void function(Function*& value) override { out << '@' << value->name; }
  void location(const Location*& value) override { out << '#' << numberOf(value); }

  void sourceType(const SourceType*& value) override { out << '!' << sourceTypes.insert(value) - 1; }

  void list(std::size_t size, Item item) override {
    out << '[';
    llvm::interleaveComma(llvm::seq(size), out, item);
    out << ']';
  }

  void record(llvm::StringRef names, llvm::ArrayRef<Member> members, Item item) override {
    llvm::ListSeparator comma;
    out << '<';
    for (const auto [k, member, name] : llvm::enumerate(members, splitNames(names))) {
      if (!member.isSet) continue;
      out << comma << name << (member.isFlag ? "" : "=");
      item(k);
    }
    out << '>';
  }

  unsigned numberOf(const Location* place) {
    std::string entry;
    llvm::raw_string_ostream to(entry);
    quote(place->file, to);
    to << ':' << place->line << ':' << place->column;
    if (!place->function.empty()) quote(place->function, to << " in ");
    if (place->inLibrary) to << " library";
    if (place->caller) to << " from #" << numberOf(place->caller);
    const auto [found, isNew] = locationNumbers.try_emplace(entry, locationNumbers.size());
    if (isNew) locationTable += "#" + std::to_string(found->second) + " = " + entry + "\n";
    return found->second;
  }

  void printPlace(const Location* place) {
    if (place) out << " at #" << numberOf(place);
  }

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
      else out << value->bits << ':' << spell(value->type);
    }
  }

  static std::string spell(Type type) { return nameOf(type.scalar).str() + (type.lanes ? "xN" : ""); }

  void definitions(llvm::ArrayRef<Value*> values) {
    llvm::interleaveComma(values, out, [&](Value* value) {
      out << '%' << name(value) << ": " << spell(value->type) << (value->pointee ? " " : "");
      if (value->pointee) sourceType(value->pointee);
    });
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
    out << (op.results.empty() ? "" : " = ") << op.info().name;
    uses(op.operands);
    out << ' ';
    op.info().transcribeAttributes(const_cast<Op&>(op), *this);
    if (llvm::StringRef(printed).ends_with(" <>")) printed.resize(printed.size() - 3);
    for (const Block* block : op.blocks) print(*block, depth);
    printPlace(op.location);
    out << '\n';
  }

  std::string printed, locationTable;
  llvm::raw_string_ostream out{printed};
  llvm::StringMap<unsigned> locationNumbers;
  llvm::UniqueVector<const SourceType*> sourceTypes; // numbered from one
  llvm::DenseMap<const Value*, std::string> names;
  llvm::StringMap<unsigned> taken;
};

} // namespace

std::string shortestDigits(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

void print(const Function& function, llvm::raw_ostream& out) { Printer().print(function, out); }

} // namespace sgc
