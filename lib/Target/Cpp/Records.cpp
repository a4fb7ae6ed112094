#include "Target/Cpp/Records.h"

#include "Support/CppText.h"

#include <llvm/Support/FormatVariadic.h>

namespace sgc {
namespace {

using llvm::formatv;

// Spells classes and their members. First it writes whatever that needs for the private ones.
class RecordSpeller {
public:
  // `scope` leads to the namespace that `out` is in.
  explicit RecordSpeller(llvm::raw_ostream& out, std::string scope = "") : out(out), scope(std::move(scope)) {}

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
    return formatv("unlock({0}Key{1}())", scope, keys++);
  }

  llvm::raw_ostream& out;
  std::string scope;
  unsigned keys = 0;
};

} // namespace

// Another generated file in the same translation unit may have described a struct already.
void emitMembers(llvm::ArrayRef<Record> records, llvm::raw_ostream& out) {
  for (const Record& record : records) {
    const std::string hash = shortHash(record.type);
    std::string keys;
    llvm::raw_string_ostream keysOut(keys);
    RecordSpeller spell(keysOut, "members_" + hash + "::");
    const std::string type = spell.type(record.type, record.isAccessible);
    std::vector<std::string> differentiable, data, withMaps;
    for (const Record::Member& member : record.members) {
      (member.isDifferentiable ? differentiable : data).push_back(spell.member(record, member));
      if (member.hasMaps) withMaps.push_back(data.back());
    }
    const auto tie = [&](llvm::StringRef name, llvm::ArrayRef<std::string> members) {
      out << formatv("  static auto {0}([[maybe_unused]] auto& x) {{ return std::tie({1}); }\n", name,
                     llvm::join(members, ", "));
    };
    out << formatv("#ifndef SG_MEMBERS_{0}\n#define SG_MEMBERS_{0}\n", hash);
    if (!keys.empty()) out << formatv("namespace {{\nnamespace members_{0} {{\n{1}}\n}\n", hash, keys);
    out << "template <> struct Members<" << type << "> {\n";
    if (record.isClass) out << "  static constexpr bool is_class = true;\n";
    tie("differentiable", differentiable);
    tie("data", data);
    if (!withMaps.empty()) tie("with_maps", withMaps);
    out << "};\n";
    if (record.holdsViews) {
      out << "template <> struct Members<Owned<" << type << ">> {\n";
      std::vector<std::string> owned;
      for (const Record::Member& member : record.members)
        if (member.isDifferentiable) owned.push_back("x." + member.name);
      tie("differentiable", owned);
      tie("data", {});
      out << "};\n";
    }
    out << "#endif\n\n";
  }
}

void emitOwners(llvm::ArrayRef<Record> records, llvm::raw_ostream& out) {
  for (const Record& record : llvm::make_filter_range(records, std::mem_fn(&Record::holdsViews))) {
    out << formatv("\n#ifndef SG_OWNING_{0}\n#define SG_OWNING_{0}\n", shortHash(record.type))
        << "template <> struct shardgrad::detail::Owning<" << record.type << "> : OwningParts {\n  struct type {\n";
    for (const Record::Member& member : record.members)
      if (member.isDifferentiable)
        out << formatv("    std::type_identity_t<{0}> {1}{{};\n", member.gradientType, member.name);
    out << "  };\n};\n#endif\n";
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
