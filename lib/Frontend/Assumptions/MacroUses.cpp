#include "Frontend/Assumptions/MacroUses.h"

#include "Frontend/Assumptions/UsedCode.h"
#include "Frontend/Compiler/Compiler.h"
#include "Frontend/Compiler/MacroText.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Path.h>

namespace sgc {
using namespace clang;

bool MacroUses::isWatched(SourceLocation where) const {
  const Owner owner = owners.of(where);
  return owner == Owner::User || owner == Owner::Library;
}

MacroUses::Operand MacroUses::current(Name name) const {
  return {preprocessor.getMacroInfo(name), changes.lookup(name)};
}

bool MacroUses::isUnchanged(Name name, const Operand& operand) const {
  return changes.lookup(name) == operand.changes && preprocessor.getMacroInfo(name) == operand.meaning;
}

bool MacroUses::isAsFlagsLeftIt(Name name, const Operand& operand) const {
  return operand.changes == 0 && !setBeforeSource.contains(name) &&
         (!operand.meaning || owners.of(operand.meaning->getDefinitionLoc()) == Owner::Flags);
}

void MacroUses::addOperand(Name name, Test& test) const {
  if (name->isStr("defined") || name->getName() == featureAnswer || name->isKeyword(preprocessor.getLangOpts())) return;
  const Operand operand = current(name);
  if (!test.operands.insert({name, operand}).second || !operand.meaning) return;
  if (operand.meaning->isBuiltinMacro() && (name->getName().ends_with("__") || name->isStr("__has_include_next")))
    test.held.clear();
  for (const Token& token : operand.meaning->tokens())
    if (const Name inner = token.getIdentifierInfo(); inner && !llvm::is_contained(operand.meaning->params(), inner))
      addOperand(inner, test);
}

void MacroUses::addCondition(SourceLocation where, ConditionValueKind value) {
  if (value == CVK_NotEvaluated) return;
  const std::vector<Token> tokens = restOfDirective(where, preprocessor);
  const std::string text = spelling(tokens, preprocessor);
  Test test{where, value == CVK_True ? text : "!(" + text + ")"};
  for (const Token& token : tokens) {
    if (token.is(tok::raw_identifier)) addOperand(preprocessor.getIdentifierInfo(token.getRawIdentifier()), test);
    if (token.is(tok::string_literal)) test.held.clear(); // a path, relative to this file
  }
  openGroups.back().tests.push_back(std::move(test));
}

void MacroUses::addTestOfDefinition(SourceLocation where, const Token& token) {
  const Name name = token.getIdentifierInfo();
  Test test{where, (name->hasMacroDefinition() ? "defined " : "!defined ") + name->getName().str()};
  test.operands.insert({name, current(name)});
  openGroups.back().tests.push_back(std::move(test));
}

void MacroUses::If(SourceLocation where, SourceRange, ConditionValueKind value) {
  if (!isWatched(where)) return;
  openGroups.push_back({where});
  addCondition(where, value);
}

void MacroUses::Ifdef(SourceLocation where, const Token& name, const MacroDefinition&) {
  if (!isWatched(where)) return;
  openGroups.push_back({where});
  addTestOfDefinition(where, name);
}

void MacroUses::Ifndef(SourceLocation where, const Token& name, const MacroDefinition& macro) {
  Ifdef(where, name, macro);
}

void MacroUses::Elif(SourceLocation where, SourceRange, ConditionValueKind value, SourceLocation start) {
  if (!openGroups.empty() && openGroups.back().range.getBegin() == start) addCondition(where, value);
}

void MacroUses::Elifdef(SourceLocation where, const Token& name, const MacroDefinition&) {
  if (isWatched(where) && !openGroups.empty()) addTestOfDefinition(where, name);
}

void MacroUses::Elifndef(SourceLocation where, const Token& name, const MacroDefinition& macro) {
  Elifdef(where, name, macro);
}

void MacroUses::Endif(SourceLocation where, SourceLocation start) {
  if (openGroups.empty() || openGroups.back().range.getBegin() != start) return;
  Group group = std::move(openGroups.back());
  openGroups.pop_back();
  group.range.setEnd(where);
  const auto involvesTool = [&](const Test& test) {
    return llvm::any_of(test.operands, [&](const auto& each) {
      return each.first->isStr("SHARDGRAD_TOOL") || setForTool.contains(each.first);
    });
  };
  if (llvm::any_of(group.tests, involvesTool)) {
    toolOnlyRanges.push_back(group.range);
    for (const Name name : macrosSetIn(group.range, preprocessor)) setForTool.insert(name);
  } else if (const Name name = macroGivenDefault(group.range, preprocessor)) {
    defaults.insert(name); // what counts is how it is used
  } else if (!onlyChoosesVisibility(group.range, preprocessor)) {
    groups.push_back(std::move(group));
  }
}

void MacroUses::MacroDefined(const Token& name, const MacroDirective*) {
  if (owners.of(name.getLocation()) == Owner::Flags) return;
  ++changes[name.getIdentifierInfo()];
  SourceLocation outermost = name.getLocation();
  for (SourceLocation next = outermost; next.isValid(); next = sources.getIncludeLoc(sources.getFileID(next)))
    outermost = next;
  if (owners.of(outermost) == Owner::Flags) setBeforeSource.insert(name.getIdentifierInfo());
}

void MacroUses::MacroUndefined(const Token& name, const MacroDefinition&, const MacroDirective*) {
  MacroDefined(name, nullptr);
}

void MacroUses::MacroExpands(const Token& name, const MacroDefinition&, SourceRange, const MacroArgs*) {
  const SourceLocation where = sources.getExpansionLoc(name.getLocation());
  if (preprocessor.isParsingIfOrElifDirective() || !isWatched(where)) return;
  if (const Owner writer = owners.of(name.getLocation()); writer != Owner::System)
    expansions.push_back({name.getIdentifierInfo(), current(name.getIdentifierInfo()), where,
                          writer != Owner::Library && owners.of(where) == Owner::User});
}

void MacroUses::PragmaDirective(SourceLocation where, PragmaIntroducerKind) {
  where = sources.getExpansionLoc(where);
  if (isWatched(where) && pragmaNamespace(preprocessor) == "omp") openMPDirectives.push_back(where);
}

bool MacroUses::isForToolOnly(SourceLocation where) const {
  return where.isValid() && llvm::any_of(toolOnlyRanges, [&](SourceRange range) {
           return sources.isPointWithin(sources.getExpansionLoc(where), range.getBegin(), range.getEnd());
         });
}

std::string MacroUses::place(SourceLocation where) const {
  return (llvm::sys::path::filename(sources.getFilename(where)) + ":" + Twine(sources.getSpellingLineNumber(where)))
      .str();
}

void MacroUses::assume(const Test& test, Assumption::Place where, Assumptions& assumptions) const {
  const auto subject = [&](const Twine& names) { return (names + ", tested at " + place(test.where)).str(); };
  const auto holdsAfter = [&](const auto& each) { return isUnchanged(each.first, each.second); };
  const auto holdsBefore = [&](const auto& each) {
    const MacroInfo* now = preprocessor.getMacroInfo(each.first);
    return isAsFlagsLeftIt(each.first, each.second) && !(now && now->isUsedForHeaderGuard());
  };
  if (!test.held.empty() && !test.operands.empty()) {
    const auto names = llvm::map_range(test.operands, [](const auto& each) { return each.first->getName(); });
    const std::string all = subject("'" + llvm::join(names, "' or '") + "'");
    // Both are needed: a branch that the tool did not take may #undef the macro that chose it.
    const bool before = llvm::all_of(test.operands, holdsBefore);
    const bool after = where != Assumption::BeforeSource && llvm::all_of(test.operands, holdsAfter);
    if (before) assumptions.push_back({Assumption::Condition, Assumption::BeforeSource, test.held, all});
    if (after) assumptions.push_back({Assumption::Condition, where, test.held, all});
    if (before || after) return;
  }
  if (where == Assumption::BeforeSource) return;
  // The test cannot be made again, but what the flags gave it can be checked.
  for (const auto& [name, operand] : llvm::make_filter_range(test.operands, holdsBefore)) {
    std::string state = (operand.meaning ? "defined " : "!defined ") + name->getName().str();
    if (operand.meaning && operand.meaning->getNumTokens() == 1 && !test.held.starts_with(state) &&
        llvm::all_of(spelling(operand.meaning->tokens(), preprocessor), llvm::isDigit))
      state += (" && " + name->getName() + " + 0 == " + spelling(operand.meaning->tokens(), preprocessor)).str();
    assumptions.push_back(
        {Assumption::Condition, Assumption::BeforeSource, state, subject("'" + name->getName() + "'")});
  }
}

void MacroUses::assume(const Expansion& expansion, Assumption::Place where, Assumptions& assumptions) const {
  const auto& [name, macro, location, isUsers] = expansion;
  if (!macro.meaning || macro.meaning->isBuiltinMacro() || setForTool.contains(name)) return;
  const Owner owner = owners.of(macro.meaning->getDefinitionLoc());
  // What the user's files define mostly follows from their tests. Another flag may choose another file, though.
  const bool isOpenToFlags = owner == Owner::User && defaults.contains(name);
  if (owner == Owner::User && !isOpenToFlags && where != Assumption::AfterHeader) return;
  const std::string subject = ("'" + name->getName() + "', expanded at " + place(location)).str();
  // Compilers spell their own macros differently, and a library's may only choose between equivalent code.
  const bool isSetByUser = isOpenToFlags || (owner == Owner::Flags && !name->getName().starts_with("__"));
  if (!isUnchanged(name, macro)) {
    if (!isAsFlagsLeftIt(name, macro)) return;
    where = Assumption::BeforeSource;
  }
  if (isSetByUser) {
    if (const auto definition = comparableDefinition(name, *macro.meaning, preprocessor))
      assumptions.push_back({Assumption::Expansion, where, definition->body, subject, definition->head});
  } else if (const auto number = numberOf(*macro.meaning, preprocessor)) {
    assumptions.push_back({Assumption::Value, where, *number, subject, name->getName().str()});
  }
}

// An assertion that was dropped cannot be put back. One that was lowered may stay, unless it changes something.
void MacroUses::assumeAssertions(const UsedCode& used, Assumptions& assumptions) const {
  const Name name = preprocessor.getIdentifierInfo("NDEBUG");
  if (!isAsFlagsLeftIt(name, current(name))) return;
  const auto require = [&](const char* condition, SourceLocation where) {
    if (!isForToolOnly(where))
      assumptions.push_back(
          {Assumption::Condition, Assumption::AfterSource, condition, "'NDEBUG', for the assert at " + place(where)});
  };
  if (current(name).meaning) {
    for (const Expansion& each : expansions)
      if (each.isUsers && each.name->isStr("assert") && used.overlaps(each.where))
        require("defined NDEBUG", each.where);
  } else if (used.assertionWithEffects.isValid()) {
    require("!defined NDEBUG", used.assertionWithEffects);
  }
}

void MacroUses::addAssumptions(UsedCode& used, Assumptions& assumptions) const {
  for (const Expansion& each : expansions)
    if (each.isUsers && each.macro.meaning && used.overlaps(each.where))
      used.add(each.macro.meaning->getDefinitionLoc());
  const auto consider = [&](SourceRange range, bool isUsers, llvm::function_ref<void(Assumption::Place)> add) {
    const bool isUsed = used.overlaps(range);
    if ((isUsed || isUsers) && !isForToolOnly(range.getBegin()))
      add(isUsed && isUsers ? Assumption::AfterHeader : Assumption::AfterSource);
  };
  for (const Group& group : groups) {
    const bool isUsers = owners.of(group.range.getBegin()) == Owner::User;
    // With macros of its own, a library chooses between whole definitions that are equivalent.
    const bool onlyFlagsCount = !isUsers && !used.overlaps(group.range.getBegin());
    consider(group.range, isUsers, [&](Assumption::Place where) {
      for (const Test& test : group.tests) assume(test, onlyFlagsCount ? Assumption::BeforeSource : where, assumptions);
    });
  }
  for (const Expansion& each : expansions)
    consider(each.where, each.isUsers, [&](Assumption::Place where) { assume(each, where, assumptions); });
  for (const SourceLocation directive : openMPDirectives)
    consider(directive, owners.of(directive) == Owner::User, [&](Assumption::Place) {
      assumptions.push_back({Assumption::Condition, Assumption::AfterSource,
                             preprocessor.getLangOpts().OpenMP && !preprocessor.getLangOpts().OpenMPSimd
                                 ? "defined _OPENMP"
                                 : "!defined _OPENMP",
                             "'_OPENMP' (-fopenmp), for the directive at " + place(directive)});
    });
  assumeAssertions(used, assumptions);
  if (used.dependsOnSignOfChar)
    assumptions.push_back(
        {Assumption::Condition, Assumption::AfterSource,
         (preprocessor.getLangOpts().CharIsSigned ? "!" : "") + std::string("defined __CHAR_UNSIGNED__"),
         "'__CHAR_UNSIGNED__', the sign of 'char'"});
}

} // namespace sgc
