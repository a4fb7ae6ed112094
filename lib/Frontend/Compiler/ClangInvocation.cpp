#include "Frontend/Compiler/ClangInvocation.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/TargetParser/Host.h>

namespace sgc {
using llvm::StringRef;

namespace {

// Most flags only set macros, and those come from the compiler. These change the language or the layouts too.
bool changesLanguage(StringRef flag) {
  if (flag.starts_with("-std=") || flag.starts_with("--sysroot=") || flag.starts_with("-mlong-double-") ||
      llvm::is_contained({"-pthread", "-m32", "-m64", "-mx32", "-mms-bitfields", "-malign-double"}, flag))
    return true;
  if (!flag.consume_front("-fno-") && !flag.consume_front("-f")) return false;
  return llvm::is_contained({"signed-char", "unsigned-char", "char8_t", "short-enums", "short-wchar", "pack-struct",
                             "clang-abi-compat", "ms-extensions", "gnu-keywords", "operator-names", "access-control",
                             "openmp-simd", "constexpr-depth", "constexpr-steps", "template-depth"},
                            flag.split('=').first);
}

// CMake marks its precompiled header as the system's, which would hide the user's functions in all that it includes.
void unmarkPrecompiledHeader(const std::string& path, ClangInvocation& clang) {
  if (!isPrecompiledHeader(path)) return;
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) return;
  std::string& text = clang.files[path];
  for (const StringRef line : llvm::split((*file)->getBuffer(), '\n'))
    text += (line.starts_with("#pragma") && line.contains("system_header") ? "" : line.str()) + "\n";
}

void translate(const CompilerFlag& flag, ClangInvocation& clang) {
  const StringRef name = flag.name;
  const auto add = [&](std::initializer_list<std::string> words) { clang.flags.insert(clang.flags.end(), words); };
  if (name == "-include") {
    // Clang's driver would look for a precompiled form, which is the real compiler's.
    add({"-Xclang", "-include", "-Xclang", *flag.value});
    unmarkPrecompiledHeader(*flag.value, clang);
  } else if (llvm::is_contained({"-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-imacros", "--sysroot"},
                                name)) {
    add({flag.name, *flag.value});
  } else if (name == "-fopenmp" || name.starts_with("-fopenmp=")) {
    add({"-fopenmp=libomp"});
  } else if (name == "-fsingle-precision-constant") {
    add({"-Xclang", "-cl-single-precision-constant"});
  } else if (name == "-fno-openmp" || changesLanguage(name)) {
    add({flag.name});
  }
}

// From the macros, since the compilers do not know the same processors, nor agree on what "native" has.
void addInstructionSets(const Compiler& compiler, ClangInvocation& clang) {
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    std::string macro = "__" + feature.first().upper() + "__";
    std::ranges::replace_if(macro, [](char c) { return !llvm::isAlnum(c); }, '_');
    if (compiler.macros.contains(macro))
      clang.flags.insert(clang.flags.end(), {"-Xclang", "-target-feature", "-Xclang", "+" + feature.first().str()});
  }
}

// The compiler's built-in headers are written for it alone. Clang's take their place, and they fill the gaps.
void addSystemFolders(const Compiler& compiler, const std::string& resources, ClangInvocation& clang) {
  clang.flags.emplace_back("-nostdinc");
  for (const std::string& folder : compiler.systemFolders) {
    const auto has = [&](const char* header) { return llvm::sys::fs::exists(folder + "/" + header); };
    if (!has("stdarg.h") || !has("iso646.h") || has("stdio.h") || has("vector")) {
      clang.flags.insert(clang.flags.end(), {"-isystem", folder});
      continue;
    }
    const std::string overrides = (virtualFolder + "include").str();
    const std::string clangsOwn = resources + "/include";
    // But OpenMP's types must be the real ones. GCC declares its functions with an attribute that Clang lacks.
    if (has("omp.h"))
      clang.files[overrides + "/omp.h"] =
          "#define __malloc__(...) __malloc__\n#include \"" + folder + "/omp.h\"\n#undef __malloc__\n";
    clang.flags.insert(clang.flags.end(), {"-isystem", overrides, "-isystem", clangsOwn, "-idirafter", folder});
  }
}

void addMacros(const Compiler& compiler, ClangInvocation& clang) {
  std::string& text = clang.files[compilerMacrosFile.str()];
  for (const auto& macro : compiler.macros) text += ("#undef " + macro.first() + "\n" + macro.second + "\n").str();
  clang.flags.insert(clang.flags.end(), {"-imacros", compilerMacrosFile.str()});
}

} // namespace

bool isPrecompiledHeader(StringRef path) { return llvm::sys::path::filename(path).starts_with("cmake_pch."); }

std::vector<std::string> ordinaryWordsDefinedBy(const CompileCommand& command) {
  std::vector<std::string> names;
  for (const CompilerFlag& flag : command.flags) {
    if (flag.name != "-D" || !flag.value) continue;
    const StringRef name = StringRef(*flag.value).take_until([](char c) { return c == '=' || c == '('; });
    if (!name.empty() && llvm::all_of(name, llvm::isAlnum) && name != "NDEBUG" && !llvm::is_contained(names, name))
      names.push_back(name.str());
  }
  return names;
}

ClangInvocation clangInvocation(const CompileCommand& command, const Compiler* compiler, const std::string& resources) {
  ClangInvocation clang{.flags = {command.isC ? "-xc" : "-xc++", "-w", "-ferror-limit=0", "-DSHARDGRAD_TOOL",
                                  "-resource-dir", resources}};
  // Clang alone takes these for errors in C, and older code has them.
  if (command.isC)
    for (const char* name : {"implicit-function-declaration", "implicit-int", "int-conversion",
                             "incompatible-pointer-types", "incompatible-function-pointer-types"})
      clang.flags.push_back(std::string("-Wno-") + name);
  const bool knowsInstructions = compiler && compiler->macros.contains("__x86_64__");
  if (compiler) addMacros(*compiler, clang);
  for (const CompilerFlag& flag : command.flags) {
    translate(flag, clang);
    if (!knowsInstructions && (flag.name.starts_with("-march=") || flag.name.starts_with("-mcpu=")))
      clang.flags.push_back(flag.name);
  }
  if (!compiler) return clang;
  if (!compiler->target.empty()) clang.flags.push_back("--target=" + compiler->target);
  if (knowsInstructions) addInstructionSets(*compiler, clang);
  addSystemFolders(*compiler, resources, clang);
  return clang;
}

} // namespace sgc
