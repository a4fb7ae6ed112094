// The command that compiles a file, from the tool's options or a compilation database.
#pragma once

#include <llvm/Support/Error.h>

#include <map>

namespace sgc {

struct ParseOptions {
  std::string source;
  std::string compiler; // that will build the generated file, or empty
  std::vector<std::string> compilerFlags;
  std::string buildFolder;    // with a compile_commands.json, or empty
  std::string runtimeHeaders; // searched last
  std::string clangResources; // the folder of Clang's built-in headers
  bool checksIndices = false;
  std::string generatedSource;                       // to look for in compile_commands.json
  std::map<std::string, std::string> unwrittenFiles; // generated headers that the source may include, by path
};

// An option with its value, if that can be a separate word: {"-I", "include"}, {"-O2"}.
struct CompilerFlag {
  std::string name;
  std::optional<std::string> value = {};

  bool operator==(const CompilerFlag&) const = default;
};

struct CompileCommand {
  std::vector<std::string> program; // with any launcher; empty if there is no compiler on this machine
  bool isGuessed = false;           // nobody named the compiler, so the flags may be another's
  bool isC = false;
  std::vector<CompilerFlag> flags; // without the inputs, outputs and warnings
  std::string folder = ".";
  std::vector<std::string> responseFiles;
};

// For the generated file.
llvm::Expected<CompileCommand> findCompileCommand(const ParseOptions& options);

struct ListedFile {
  std::string path;
  CompileCommand command;
};

// The C and C++ files in the folder's compilation database.
std::vector<ListedFile> listFiles(const std::string& buildFolder);
// The command of one file, for use on another that may be in another language.
CompileCommand borrowCommand(CompileCommand command, llvm::StringRef path);

} // namespace sgc
