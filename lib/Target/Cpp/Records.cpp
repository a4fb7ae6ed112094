#include "Target/Cpp/Records.h"

#include "Support/CppText.h"

#include <llvm/Support/FormatVariadic.h>

namespace sgc {
namespace {

using llvm::formatv;

// Spells classes and their members. First it writes whatever that needs for the private ones.
class RecordSpeller {
public:
  explicit RecordSpeller(llvm::raw_ostream& out) : out(out) {}

  std::string type(const std::string& name, bool isAccessible) {
    if (isAccessible) return name;
    return "std::remove_pointer_t<decltype(" + unlock("static_cast<" + name + "*>(nullptr)") + ")>";
  }

  // As an expression on an object `x`.
  std::string member(const Record& record, const Record::Member& member) {
    if (member.kind == Record::Member::Base) return "base_of<" + type(member.name, member.isAccessible) + ">(x)";
    if (member.kind == Record::Member::View) return member.name + "{x}";
    if (member.kind == Record::Member::Reference) return "std::cref(x." + member.name + ")";
    return member.isAccessible ? "x." + member.name : "x.*" + unlock("&" + record.type + "::" + member.name);
  }

private:
  // An expression with the value of `constant`. Access is not checked in the arguments of an explicit instantiation, so
  // one can hand a private member, or a private type, to a friend function. Unlike an offset, that holds whichever way
  // the compiler lays out the class.
  std::string unlock(const std::string& constant) {
    if (keys == 0)
      out << "template <class Key, auto constant> struct Unlock {\n  friend constexpr auto unlock(Key) { return "
             "constant; }\n};\n";
    out << formatv(
        "struct Key{0} {{\n  friend constexpr auto unlock(Key{0});\n};\ntemplate struct Unlock<Key{0}, {1}>;\n", keys,
        constant);
    return formatv("unlock(Key{0}())", keys++);
  }

  llvm::raw_ostream& out;
  unsigned keys = 0;
};

} // namespace

// Another generated file in the same translation unit may have described a struct already.
void emitMembers(llvm::ArrayRef<Record> records, llvm::raw_ostream& out) {
  RecordSpeller spell(out);
  for (const Record& record : records) {
    std::vector<std::string> differentiable, data;
    for (const Record::Member& member : record.members)
      (member.isDifferentiable ? differentiable : data).push_back(spell.member(record, member));
    out << formatv("#ifndef SG_MEMBERS_{0}\n#define SG_MEMBERS_{0}\ntemplate <> struct Members<{1}> {{\n"
                   "  static auto differentiable([[maybe_unused]] auto& x) {{ return std::tie({2}); }\n"
                   "  static auto data([[maybe_unused]] auto& x) {{ return std::tie({3}); }\n};\n#endif\n\n",
                   shortHash(record.type), record.type, llvm::join(differentiable, ", "), llvm::join(data, ", "));
  }
}

void emitFields(llvm::ArrayRef<Record> records, llvm::raw_ostream& out) {
  RecordSpeller spell(out);
  for (const Record& record : records) {
    const std::string type = spell.type(record.type, record.isAccessible);
    std::string visits;
    for (const Record::Member& member : record.members)
      visits += formatv("    visit({0}, {1});\n", stringLiteral(member.name), spell.member(record, member));
    out << "template <> struct Fields<" << type
        << "> {\n  static void each([[maybe_unused]] auto& x, [[maybe_unused]] auto visit) {\n"
        << visits << "  }\n};\n\n";
  }
}

} // namespace sgc
