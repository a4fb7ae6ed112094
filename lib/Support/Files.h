// Whole files and their paths, and the errors that have no place in the source.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/WithColor.h>

#include <filesystem>

namespace sgc {

// Returns false.
inline bool complain(const llvm::Twine& message) {
  llvm::WithColor::error(llvm::errs(), "shardgrad") << message << '\n';
  return false;
}
inline bool complain(llvm::Error error) { return complain(llvm::toString(std::move(error))); }

inline std::optional<std::string> readFile(const llvm::Twine& path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  return file ? std::optional((*file)->getBuffer().str()) : std::nullopt;
}

// Makes its folder too. A run that is killed leaves the old file or the new one.
inline llvm::Error writeFile(const std::filesystem::path& path, llvm::StringRef text) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  return llvm::writeToOutput(path.string(), [&](llvm::raw_ostream& out) {
    out << text;
    return llvm::Error::success();
  });
}

inline std::string absolutePath(const std::filesystem::path& path, const std::filesystem::path& folder = ".") {
  return std::filesystem::absolute(folder / path).lexically_normal().string();
}

// One spelling for each file, which need not exist.
inline std::string realPath(const std::filesystem::path& path) {
  std::error_code problem;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, problem);
  return (problem ? path : real).string();
}

inline bool isCppSource(llvm::StringRef path) {
  return llvm::is_contained({".cpp", ".cc", ".cxx", ".c++", ".C"}, llvm::sys::path::extension(path));
}

} // namespace sgc
