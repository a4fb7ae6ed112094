#include "Target/Cpp/Checks.h"

#include "Support/CppText.h"
#include "Target/Cpp/Names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/xxhash.h>

#include <map>

namespace sgc {
using llvm::formatv;
using llvm::StringRef;

namespace {

std::string checkOf(const Assumption& assumption, std::size_t number) {
  const std::string message = stringLiteral("shardgrad and this compiler differ on " + assumption.subject +
                                            "; give both the same compiler and flags");
  const StringRef name = StringRef(assumption.macro).split('(').first;
  const StringRef parameters = StringRef(assumption.macro).drop_front(name.size());
  const auto ifDefined = [&](const std::string& check) {
    return formatv("#ifdef {0}\n{1}\n#else\n#error {2}\n#endif\n", name, check, message).str();
  };
  switch (assumption.kind) {
  case Assumption::Condition: return formatv("#if !({0})\n#error {1}\n#endif\n", assumption.text, message);
  case Assumption::Value:
    return ifDefined(formatv("static_assert(({0}) == ({1}), {2});", name, assumption.text, message));
  case Assumption::Expansion:
    return ifDefined(formatv("#define SG_ASSUMED{1} {2}\nstatic_assert(SG_SAME_TEXT(({0}{1}), (SG_ASSUMED{1})), {3});\n"
                             "#undef SG_ASSUMED",
                             name, parameters, assumption.text, message));
  case Assumption::Layout: // An explicit instantiation is exempt from access checks.
    return formatv("template <bool same> struct Check<{0}, same> {{ static_assert(same, {1}); };\n"
                   "template struct Check<{0}, ({2})>;\n",
                   number, message, assumption.text);
  }
  return "";
}

std::string checksOf(const Assumptions& assumptions, Assumption::Place place, bool ofLayouts) {
  std::string text;
  for (const auto [number, each] : llvm::enumerate(assumptions))
    if (each.place == place && (each.kind == Assumption::Layout) == ofLayouts) text += checkOf(each, number);
  return text;
}

std::string guarded(const std::string& checks) {
  if (checks.empty()) return "";
  // clang-tidy reads files that were generated for GCC.
  return "#ifndef __clang_analyzer__\n#include <shardgrad/ad/assumptions.h>\nSG_BEGIN_ASSUMPTIONS\n" + checks +
         "SG_END_ASSUMPTIONS\n#endif\n";
}

// Several generated files may meet in one translation unit, so each has a namespace.
std::string layoutChecks(const Assumptions& assumptions, Assumption::Place place, StringRef file) {
  const std::string checks = checksOf(assumptions, place, true);
  if (checks.empty()) return "";
  return "\n#include <shardgrad/ad/base_offsets.h>\n" +
         guarded("namespace shardgrad::detail::layouts_" + llvm::utohexstr(llvm::xxh3_64bits(file), true) +
                 " {\ntemplate <int, bool> struct Check;\n" + checks + "}\n");
}

void insertAfterLine(StringRef line, const std::string& addition, std::string& text) {
  const std::size_t position = text.find(line);
  text.insert(position == std::string::npos ? text.size() : position + line.size(), addition);
}

// Keeps the first of each, in the place where it is checked most widely.
Assumptions withoutRepeats(const Assumptions& all) {
  Assumptions kept;
  std::map<std::tuple<bool, StringRef, StringRef>, std::size_t> positions;
  for (const Assumption& each : all) {
    const auto [entry, isNew] =
        positions.try_emplace({each.place == Assumption::BeforeSource, each.macro, each.text}, kept.size());
    if (isNew) kept.push_back(each);
    else if (each.place > kept[entry->second].place) kept[entry->second] = each;
  }
  return kept;
}

// Generated code is written with every macro expanded, so a macro such as `N` or `tape` could only break it. This
// undefines them from the first of the runtime's headers to the end of the file.
void hideMacros(const MacroNames& macros, std::string& file) {
  const std::size_t start = file.find("#include <shardgrad/");
  if (start == std::string::npos) return;
  llvm::StringSet<> used;
  forEachIdentifier(llvm::StringRef(file).substr(start), [&](llvm::StringRef name, bool) { used.insert(name); });
  std::vector<std::string> hidden = macros.users;
  std::ranges::copy_if(macros.others, std::back_inserter(hidden),
                       [&](const auto& name) { return used.contains(name); });
  const auto [before, after] = hidingDirectives(hidden);
  file.insert(start, before).append(after);
}

} // namespace

void insertChecks(Assumptions assumptions, const MacroNames& macros, const OutputNames& names, std::string& header,
                  std::string& source) {
  const bool headerIncludesSource = llvm::is_contained(names.declarations, names.source);
  for (Assumption& each : assumptions)
    if (!headerIncludesSource) each.place = std::min(each.place, Assumption::AfterSource);
  assumptions = withoutRepeats(assumptions);

  header += layoutChecks(assumptions, Assumption::AfterHeader, header);
  source += layoutChecks(assumptions, Assumption::AfterSource, source);
  hideMacros(macros, header);
  hideMacros(macros, source);

  // Macros are checked as soon after the user's file as can be, before other headers define more.
  const auto include = [](const std::string& path) { return "#include \"" + path + "\"\n"; };
  insertAfterLine(include(names.source), guarded(checksOf(assumptions, Assumption::AfterHeader, false)), header);
  insertAfterLine(include(headerIncludesSource ? names.header : names.source),
                  guarded(checksOf(assumptions, Assumption::AfterSource, false)), source);
  // In a unity build, the user's files may have been read already.
  if (const std::string checks = checksOf(assumptions, Assumption::BeforeSource, false); !checks.empty())
    insertAfterLine("\n", "#if __INCLUDE_LEVEL__ == 0\n" + guarded(checks) + "#endif\n", source);
}

CheckedText withChecks(Assumptions assumptions, const MacroNames& macros, bool isC, std::string code) {
  for (Assumption& each : assumptions) each.place = std::min(each.place, Assumption::AfterSource);
  assumptions = withoutRepeats(assumptions);
  const auto ofMacros = [&](Assumption::Place place) {
    const std::string checks = checksOf(assumptions, place, false);
    if (!isC || checks.empty()) return guarded(checks);
    const auto [hide, restore] = hidingDirectives({"static_assert"});
    return "#include <shardgrad/ad/assumptions.h>\n" + hide +
           "#define static_assert(...) __extension__ _Static_assert(__VA_ARGS__)\n" + checks + restore;
  };
  const std::string after = ofMacros(Assumption::AfterSource);
  code.insert(0, layoutChecks(assumptions, Assumption::AfterSource,
                              after + checksOf(assumptions, Assumption::AfterSource, true) + code));
  hideMacros(macros, code);
  return {ofMacros(Assumption::BeforeSource), after + code};
}

} // namespace sgc
