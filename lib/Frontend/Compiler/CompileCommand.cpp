#include "Frontend/Compiler/CompileCommand.h"

#include "Support/Files.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

#include <filesystem>

namespace sgc {
using namespace clang;

namespace {

using Words = std::vector<std::string>;

// Each comes before any other that it starts with.
constexpr StringRef optionsWithValue[] = {
    "-include-pch", "-include",  "-imacros",  "-isystem", "-iquote", "-idirafter", "-iprefix", "-iwithprefixbefore",
    "-iwithprefix", "-isysroot", "--sysroot", "--param",  "-target", "-mllvm",     "-Xclang",  "-Xlinker",
    "-Xassembler",  "-specs",    "-MF",       "-MT",      "-MQ",     "-MJ",        "-I",       "-D",
    "-U",           "-B",        "-o",        "-x"};

constexpr std::pair<StringRef, StringRef> synonyms[] = {{"--include-directory", "-I"},
                                                        {"--define-macro", "-D"},
                                                        {"--undefine-macro", "-U"},
                                                        {"--include", "-include"},
                                                        {"--imacros", "-imacros"}};

Words splitWords(StringRef line) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

// Empty unless the program exists.
Words located(Words program, StringRef folder = ".") {
  if (program.empty()) return {};
  const auto found = llvm::sys::findProgramByName(program.front());
  if (!found) return {};
  program.front() = std::filesystem::absolute(std::filesystem::path(folder.str()) / *found).string();
  return llvm::sys::fs::can_execute(program.front()) ? program : Words();
}

llvm::Expected<Words> expandResponseFiles(const Words& words, CompileCommand& command) {
  llvm::SmallVector<const char*> expanded;
  for (const std::string& word : words) {
    expanded.push_back(word.c_str());
    if (!word.starts_with('@')) continue;
    command.responseFiles.push_back(std::filesystem::absolute(std::filesystem::path(command.folder) / &word[1]));
    if (!llvm::sys::fs::exists(command.responseFiles.back()))
      return llvm::createStringError("cannot read the response file '" + word.substr(1) + "'");
  }
  llvm::BumpPtrAllocator memory;
  const std::string folder = std::filesystem::absolute(command.folder);
  if (llvm::Error error = llvm::cl::ExpansionContext(memory, llvm::cl::TokenizeGNUCommandLine)
                              .setCurrentDir(folder)
                              .expandResponseFiles(expanded))
    return error;
  return Words(expanded.begin(), expanded.end());
}

// Gives each option one spelling. The compiler reads those that are passed on to its preprocessor last.
Words withPlainSpellings(const Words& words) {
  Words plain, passedOn;
  for (std::size_t k = 0; k < words.size(); ++k) {
    StringRef word = words[k];
    const StringRef next = k + 1 < words.size() ? StringRef(words[k + 1]) : "";
    const auto [name, value] = word.split('=');
    const auto* synonym = llvm::find_if(synonyms, [name = name](const auto& each) { return each.first == name; });
    const bool continuesOption = !passedOn.empty() && llvm::is_contained(optionsWithValue, passedOn.back());
    const bool isForPreprocessor = continuesOption || next.starts_with("-include") || next.starts_with("-imacros") ||
                                   next.starts_with("-D") || next.starts_with("-U") || next.starts_with("-I");
    if (word.consume_front("-Wp,")) {
      for (const StringRef part : llvm::split(word, ',')) passedOn.push_back(part.str());
    } else if (!next.empty() && (word == "-Xpreprocessor" || (word == "-Xclang" && isForPreprocessor))) {
      passedOn.push_back(words[++k]);
    } else if (synonym != std::end(synonyms)) {
      plain.push_back((synonym->second + value).str());
    } else if (word == "--std" || word.starts_with("--std=")) {
      plain.push_back("-std=" + (value.empty() ? next : value).str());
    } else {
      plain.push_back(words[k]);
    }
  }
  llvm::append_range(plain, passedOn);
  return plain;
}

bool changesProgram(StringRef name) {
  return name.starts_with("-") && !name.starts_with("-W") && !name.starts_with("-M") && !name.starts_with("-g") &&
         !name.starts_with("--driver-mode") && !name.contains("save-temps") &&
         !llvm::is_contained(
             {"-", "--", "-c", "-S", "-E", "-o", "-x", "-include-pch", "-fsyntax-only", "-fpch-preprocess"}, name);
}

std::vector<CompilerFlag> parseFlags(const Words& words) {
  std::vector<CompilerFlag> flags;
  for (std::size_t k = 0; k < words.size(); ++k) {
    StringRef word = words[k];
    CompilerFlag flag{words[k]};
    const auto* option = llvm::find_if(optionsWithValue, [&](StringRef each) { return word.starts_with(each); });
    if (option != std::end(optionsWithValue)) {
      word = word.drop_front(option->size());
      if (word.empty() && ++k == words.size()) break;
      if (!word.starts_with("=") || option->size() == 2) flag = {option->str(), word.empty() ? words[k] : word.str()};
    }
    if (changesProgram(flag.name)) flags.push_back(std::move(flag));
  }
  return flags;
}

// The runtime and the prelude need C++20.
void settleStandard(CompileCommand& command) {
  std::erase_if(command.flags, [&](const CompilerFlag& flag) {
    const StringRef name = flag.name;
    return name.starts_with("-std=") && (command.isC ? name.contains("++") : !name.contains("++2"));
  });
  if (!command.isC) command.flags.insert(command.flags.begin(), {"-std=gnu++20"});
}

llvm::Error setFlags(const Words& words, CompileCommand& command) {
  auto expanded = expandResponseFiles(words, command);
  if (!expanded) return expanded.takeError();
  command.flags = parseFlags(withPlainSpellings(*expanded));
  settleStandard(command);
  return llvm::Error::success();
}

// Returns the words that follow the program.
Words takeProgram(const tooling::CompileCommand& entry, CompileCommand& command) {
  const auto firstFlag = llvm::find_if(entry.CommandLine, [&](StringRef word) {
    return word.starts_with("-") || word.starts_with("@") || StringRef(entry.Filename).ends_with(word);
  });
  command.folder = entry.Directory;
  command.program = located({entry.CommandLine.begin(), firstFlag}, command.folder);
  return {firstFlag, entry.CommandLine.end()};
}

bool compilesC(const tooling::CompileCommand& entry, const CompileCommand& command) {
  const bool hasCppDriver =
      !command.program.empty() && llvm::sys::path::filename(command.program.back()).contains("++");
  return entry.Filename.ends_with(".c") && !hasCppDriver && !llvm::is_contained(entry.CommandLine, "c++") &&
         !llvm::is_contained(entry.CommandLine, "-xc++");
}

std::unique_ptr<tooling::CompilationDatabase> readDatabase(const std::string& folder) {
  std::string problem;
  return tooling::JSONCompilationDatabase::loadFromFile(folder + "/compile_commands.json", problem,
                                                        tooling::JSONCommandLineSyntax::Gnu);
}

// The generated file's own command is best. For a header there is none, and Clang picks a source file near it.
llvm::Expected<std::vector<tooling::CompileCommand>> commandsInDatabase(const ParseOptions& options) {
  std::string problem;
  if (const auto listed = readDatabase(options.buildFolder))
    for (const std::string& file : {options.generatedSource, options.source})
      if (auto commands = listed->getCompileCommands(file); !commands.empty()) return commands;
  if (const auto inferred = tooling::CompilationDatabase::loadFromDirectory(options.buildFolder, problem))
    return inferred->getCompileCommands(options.source);
  return llvm::createStringError("cannot read a compile_commands.json in '" + options.buildFolder + "'");
}

} // namespace

llvm::Expected<CompileCommand> findCompileCommand(const ParseOptions& options) {
  CompileCommand command;
  Words words;
  if (!options.buildFolder.empty()) {
    auto found = commandsInDatabase(options);
    if (!found) return found.takeError();
    if (!found->empty()) words = takeProgram(found->front(), command);
  }
  if (!options.compiler.empty()) {
    command.program = located({options.compiler});
    if (command.program.empty()) command.program = located(splitWords(options.compiler));
    if (command.program.empty()) return llvm::createStringError("cannot find the compiler '" + options.compiler + "'");
  }
  command.isGuessed = command.program.empty();
  for (const std::string& guess : {llvm::sys::Process::GetEnv("CXX").value_or(""), std::string("c++")})
    if (command.program.empty()) command.program = located(splitWords(guess));

  // As in CXX="g++ -march=native".
  const auto ownFlags = llvm::find_if(command.program, [](StringRef word) { return word.starts_with("-"); });
  words.insert(words.begin(), ownFlags, command.program.end());
  command.program.erase(ownFlags, command.program.end());

  llvm::append_range(words, options.compilerFlags);
  if (llvm::Error error = setFlags(words, command)) return error;
  return command;
}

std::vector<ListedFile> listFiles(const std::string& buildFolder) {
  std::vector<ListedFile> files;
  const auto database = readDatabase(buildFolder);
  if (!database) return files;
  for (const tooling::CompileCommand& entry : database->getAllCompileCommands()) {
    if (!isCppSource(entry.Filename) && !entry.Filename.ends_with(".c")) continue;
    CompileCommand command;
    const Words words = takeProgram(entry, command);
    command.isC = compilesC(entry, command);
    // Without its response files, it is not being built.
    if (!llvm::errorToBool(setFlags(words, command)))
      files.push_back({absolutePath(entry.Filename, entry.Directory), std::move(command)});
  }
  return files;
}

CompileCommand borrowCommand(CompileCommand command, StringRef path) {
  command.isC = path.ends_with(".c");
  settleStandard(command);
  return command;
}

} // namespace sgc
