// Access is not checked in the arguments of an explicit instantiation. So one can hand a private member, or a private
// type, to a friend function. Unlike an offset, that holds whichever way the compiler lays out the class.
#include "Emit/Fingerprints.h"

#include "Analysis/Aliasing.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/FormatVariadic.h>

namespace sgc {
namespace {

using llvm::formatv;

class ClassWriter {
public:
  explicit ClassWriter(llvm::raw_ostream& out) : out(out) {}

  // Writes what the function needs, and returns the function.
  std::string function(const ComparedClass& described) {
    std::string text = formatv("  static void add_members([[maybe_unused]] auto& fingerprint, [[maybe_unused]] const "
                               "auto& object, std::type_identity<{0}>) {{\n",
                               nameOf(described.type));
    // A cast in this form also reaches a private base.
    for (const ComparedClass::Name& base : described.bases)
      text += formatv("    fingerprint.add(std::type_identity_t<const {0}&>(object));\n", nameOf(base));
    for (const ComparedClass::Member& member : described.members)
      text += formatv("    fingerprint.{0}(object.{1});\n", member.isReference ? "add_referent" : "add",
                      member.isPublic ? member.path : "*" + unlock("&" + described.type.text + "::" + member.path));
    return text + "  }\n";
  }

private:
  std::string nameOf(const ComparedClass::Name& type) {
    if (type.isAccessible) return type.text;
    return "std::remove_pointer_t<decltype(" + unlock("static_cast<" + type.text + "*>(nullptr)") + ")>";
  }

  // An expression with the value of `constant`, which may name what is private.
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

void emitComparedClasses(llvm::ArrayRef<ComparedClass> classes, llvm::raw_ostream& out) {
  ClassWriter writer(out);
  std::string functions;
  for (const ComparedClass& described : classes) functions += writer.function(described);
  out << "struct Classes {\n" << functions << "};\n\n";
}

std::vector<std::string> globalsReadBy(Function* entry) {
  using Globals = llvm::SetVector<llvm::StringRef>;
  Globals read;
  llvm::DenseMap<const Value*, Globals> sources;
  const auto sourcesOf = [&](const Values& values) {
    Globals all;
    for (const Value* value : values) all.set_union(sources.lookup(value));
    return all;
  };
  for (const Function* function : reachableFrom(entry)) {
    walk(function->body, [&](const Op* op) {
      Globals used = sourcesOf(op->operands);
      if (const Global* global = op->as<Global>(); global && !global->constant && !global->variable.empty())
        used.insert(global->variable);
      if (used.empty() || (op->is<Store>() && rootOf(op->as<Store>()->address())->definedBy<Global>())) return;
      if (op->isPure() || op->effect() == Effect::Read || op->is<Deliver>() || traitsOf(op).observer ||
          traitsOf(op).threadSafe)
        for (const Value* result : op->results) sources[result] = used;
      else read.set_union(used);
    });
    walk(function->body, [&](const Op* op) {
      for (const Block* block : op->blocks) read.set_union(sourcesOf(block->yields));
    });
    read.set_union(sourcesOf(function->body->yields));
  }
  return {read.begin(), read.end()};
}

} // namespace sgc
