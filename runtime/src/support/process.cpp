#include "support/process.h"

#include <shardgrad/support/hash.h>

#include <link.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

#include <algorithm>
#include <array>
#include <fstream>
#include <span>
#include <sstream>

namespace shardgrad::detail {
namespace {

unsigned forks_seen = 0;

// Only the kernel knows of a fork that came before the first question, as when a Python worker imports a module.
bool kernel_saw_fork() {
  constexpr unsigned long forked_without_exec = 0x40;
  constexpr int fields_before_flags = 6;
  std::string text;
  std::getline(std::ifstream("/proc/self/stat"), text, '\0');
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  for (int i = 0; i < fields_before_flags; ++i) fields >> text;
  unsigned long flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

/// Each note is a header, a name and a description, padded to the alignment.
bool has_build_id(const char* notes, std::size_t size, std::size_t alignment) {
  const auto padded = [&](std::size_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
    const auto* const note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
    if (note->n_type == NT_GNU_BUILD_ID) return true;
    at = padded(padded(at + sizeof *note + note->n_namesz) + note->n_descsz);
  }
  return false;
}

/// The build ID if there is one, since a debugger changes the code. Otherwise all the code and constants.
int hash_object_if_ours(dl_phdr_info* object, std::size_t /*size*/, void* hash) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto here = reinterpret_cast<std::uintptr_t>(&hash_object_if_ours) - object->dlpi_addr;
  const auto holds_this_function = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_this_function)) return 0;
  const auto start_of = [&](const ElfW(Phdr) & segment) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    return reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
  };
  const auto holds_id = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_NOTE && has_build_id(start_of(segment), segment.p_filesz, segment.p_align == 8 ? 8 : 4);
  };
  const bool has_id = std::ranges::any_of(segments, holds_id);
  for (const auto& segment : segments)
    if (has_id ? holds_id(segment) : segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R)
      static_cast<Hash*>(hash)->add_bytes(start_of(segment), segment.p_filesz);
  return 1;
}

} // namespace

unsigned fork_depth() {
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { ++forks_seen; });
  return forks_seen;
}

bool is_forked() {
  if (fork_depth() > 0) return true;
  static const bool from_the_start = kernel_saw_fork();
  return from_the_start;
}

std::uint64_t binary_fingerprint() {
  static const std::uint64_t fingerprint = [] {
    Hash hash;
    dl_iterate_phdr(hash_object_if_ours, &hash);
    return hash.value();
  }();
  return fingerprint;
}

std::uint64_t maths_fingerprint() {
  Hash hash;
#ifdef __GLIBC__
  hash.add_text(gnu_get_libc_version());
#endif
#ifdef __x86_64__
  __builtin_cpu_init();
  hash.add(__builtin_cpu_supports("fma") && __builtin_cpu_supports("avx2"));
  hash.add(__builtin_cpu_supports("fma4") != 0);
#endif
  return hash.value();
}

std::uint64_t machine_fingerprint() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  std::string boot;
  std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), boot);
  Hash hash;
  hash.add_text(name.data() + boot);
  return hash.value();
}

std::uint64_t host_fingerprint() {
  struct stat network{};
  stat("/proc/self/ns/net", &network);
  Hash hash;
  hash.add(machine_fingerprint());
  hash.add(network.st_ino);
  return hash.value();
}

} // namespace shardgrad::detail
