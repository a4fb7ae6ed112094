#include "Frontend/Compiler/Compiler.h"

#include "Support/Files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace sgc {
using llvm::StringRef;

namespace {

std::string includeDirective(const std::string& path) {
  return "#include \"" + (llvm::sys::fs::exists(path) ? std::filesystem::absolute(path).string() : path) + "\"\n";
}

std::vector<std::string> systemFoldersIn(StringRef report) {
  const std::string usersOwn = llvm::sys::Process::GetEnv("CPATH").value_or("");
  const auto isUsers = [&](StringRef folder) {
    return !usersOwn.empty() && llvm::any_of(llvm::split(usersOwn, ':'), [&](StringRef each) {
      return llvm::sys::fs::equivalent(each.empty() ? "." : each, folder);
    });
  };
  std::vector<std::string> folders;
  for (StringRef line :
       llvm::split(report.split("<...> search starts here:").second.split("End of search").first, '\n'))
    if (line.consume_front(" ") && !isUsers(line)) folders.push_back(line.str());
  return folders;
}

} // namespace

llvm::Expected<Compiler> Compiler::examine(const CompileCommand& command, const ParseOptions& options) {
  setenv("LC_ALL", "C", 1); // its messages are read
  Compiler compiler;
  compiler.words = command.program;
  compiler.isC = command.isC;
  compiler.words.emplace_back("-DSHARDGRAD_TOOL");
  // Without the user's own folders and files, the compiler reports only the system's folders and the flags' macros.
  for (const auto& [name, value] : command.flags) {
    if (name == "-include" || name == "-imacros") {
      compiler.includes += includeDirective(*value);
      continue;
    }
    std::vector<std::string>& list = name == "-I" || name == "-iquote" ? compiler.userFolders : compiler.words;
    list.push_back(name);
    if (value) list.push_back(*value);
  }
  compiler.userFolders.insert(compiler.userFolders.end(), {"-idirafter", options.runtimeHeaders});
  compiler.includes += includeDirective(options.source);

  std::string source;
  for (const StringRef test : featureTests)
    source += llvm::formatv("#ifdef {0}\n#undef {0}\n#define {0}(...) {1}\n#endif\n", test, featureAnswer);
  const Outcome outcome = compiler.run({"-E", "-dM", "-v"}, source);

  for (const StringRef line : llvm::split(outcome.output, '\n'))
    if (StringRef rest = line; rest.consume_front("#define "))
      compiler.macros[rest.take_until([](char c) { return c == ' ' || c == '('; })] = line;
  compiler.systemFolders = systemFoldersIn(outcome.messages);
  compiler.target = StringRef(outcome.messages).split("Target: ").second.split('\n').first.trim();
  if (!outcome.succeeded || !compiler.macros.contains(command.isC ? "__STDC__" : "__cplusplus"))
    return llvm::createStringError("cannot get the predefined macros from '" + llvm::join(compiler.words, " ") + "'\n" +
                                   StringRef(compiler.run({"-E"}, "").messages).rtrim());
  return compiler;
}

const MacroHistory& Compiler::history() {
  if (knownHistory) return *knownHistory;
  llvm::SmallVector<StringRef> action{"-E", "-dD"};
  action.append(userFolders.begin(), userFolders.end());
  const Outcome outcome = run(action, includes);
  return knownHistory.emplace(outcome.succeeded ? outcome.output : ""); // Clang will say what is wrong
}

const std::string& Compiler::answer(const std::string& test) {
  const auto [entry, isNew] = answers.try_emplace(test, "0");
  if (!isNew) return entry->second;
  const Outcome outcome = run({"-E", "-P"}, test + "\n");
  if (const StringRef number = StringRef(outcome.output).trim(); outcome.succeeded && !number.empty())
    entry->second = number;
  return entry->second;
}

// An error message is the one output that no flag changes much.
std::optional<unsigned> Compiler::evaluate(const std::string& declarations, const std::string& expression) const {
  const Outcome outcome =
      run({"-fsyntax-only"}, declarations + "template <int> struct Answer;\nAnswer<(" + expression + ")> answer;\n");
  llvm::SmallVector<StringRef> groups;
  unsigned value = 0;
  if (!llvm::Regex("Answer<([0-9]+)>").match(outcome.messages, &groups) || groups[1].getAsInteger(10, value))
    return std::nullopt;
  return value;
}

// In a folder of its own, since some flags make the compiler write files beside its output.
Compiler::Outcome Compiler::run(llvm::ArrayRef<StringRef> action, StringRef source) const {
  llvm::SmallString<64> folder;
  if (const std::error_code problem = llvm::sys::fs::createUniqueDirectory("shardgrad", folder))
    return {.messages = "cannot make a temporary folder: " + problem.message()};
  const std::string input = (folder + "/question.cpp").str(), output = (folder + "/output").str(),
                    messages = (folder + "/messages").str();
  std::ofstream(input) << source.str();
  llvm::SmallVector<StringRef> line(words.begin(), words.end());
  line.append(action.begin(), action.end());
  line.append({"-w", isC ? "-xc" : "-xc++", input, "-o", output});
  const int status = llvm::sys::ExecuteAndWait(line.front(), line, std::nullopt, {StringRef(), messages, messages});
  Outcome outcome{status == 0, readFile(output).value_or(""), readFile(messages).value_or("")};
  std::ignore = llvm::sys::fs::remove_directories(folder);
  return outcome;
}

} // namespace sgc
