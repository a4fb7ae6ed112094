#include "replacement.h"

#include "file.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <limits>
#include <linux/limits.h>
#include <random>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace shardgrad::detail {
namespace {

constexpr std::string_view tag_digits = "0123456789abcdef";
constexpr std::size_t tag_size = 12;

std::string new_tag() {
  std::random_device random;
  std::string tag(tag_size, '0');
  for (char& digit : tag) digit = tag_digits[random() % tag_digits.size()];
  return tag;
}

// The last link may lead to a file that does not exist yet.
std::string past_links(const std::string& path) {
  // The system follows them first, and refuses a loop, or a link that another user planted in a shared folder.
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) throw system_failure(path, "cannot open");
  } else if (!S_ISREG(status.st_mode)) {
    throw file_error(path, "is not a regular file");
  }
  std::filesystem::path target = path;
  while (is_symlink(target)) target = target.parent_path() / read_symlink(target);
  return target;
}

// Waits for the file's lock, and returns whether `path` still names it. Without locks, as on some cluster file systems,
// it does not wait. The lock is on a byte that no file reaches, since SMB keeps others from reading a locked one.
bool lock_if_named(int descriptor, const std::string& path) {
  struct flock last_byte{};
  last_byte.l_type = F_WRLCK;
  last_byte.l_start = std::numeric_limits<off_t>::max() - 1;
  last_byte.l_len = 1;
  while (::fcntl(descriptor, F_OFD_SETLKW, &last_byte) != 0 && errno == EINTR) continue;
  struct stat opened{}, named{};
  if (::fstat(descriptor, &opened) != 0) return true; // Writing to it reports that.
  return ::lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

void remove_draft_of(int claim, const std::string& claim_path) {
  std::string tag(tag_size, '\0');
  if (::pread(claim, tag.data(), tag.size(), 0) > 0 && tag.find_first_not_of(tag_digits) == tag.npos)
    std::remove((claim_path + '.' + tag).c_str());
}

// A claim that is already there is either in use, and then locked, or was left by a run that was killed.
int create_claim(const std::string& path) {
  while (true) {
    if (const int created = open_file(path, O_WRONLY | O_CREAT | O_EXCL); created >= 0) {
      if (lock_if_named(created, path)) return created;
      ::close(created);
    } else if (errno != EEXIST) {
      throw system_failure(path, "cannot open");
    } else {
      const int other = open_file(path, O_RDWR | O_NOFOLLOW);
      const bool abandoned = other >= 0 ? lock_if_named(other, path) : errno != ENOENT;
      if (abandoned && other >= 0) remove_draft_of(other, path);
      const int failure = abandoned && std::remove(path.c_str()) != 0 ? errno : ENOENT;
      if (other >= 0) ::close(other);
      errno = failure;
      if (failure != ENOENT) throw system_failure(path, "cannot remove");
    }
  }
}

// These include the access control list, which replaces any that the folder gave the new file.
void copy_attributes(const std::string& from, int to) {
  ::fremovexattr(to, "system.posix_acl_access");
  std::string names(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  const auto listed = ::listxattr(from.c_str(), names.data(), names.size());
  for (const char* name = names.data(); name - names.data() < listed; name += std::string_view(name).size() + 1)
    if (const auto size = ::getxattr(from.c_str(), name, value.data(), value.size()); size >= 0)
      ::fsetxattr(to, name, value.data(), size, 0);
}

// Only root can give a file away, and some file systems have no owners or modes.
void copy_permissions(const std::string& from, int to) {
  struct stat old{};
  if (::stat(from.c_str(), &old) != 0) return;
  copy_attributes(from, to);
  const bool keeps_group = ::fchown(to, old.st_uid, old.st_gid) == 0 || ::fchown(to, -1, old.st_gid) == 0;
  // Another group gets no more than everyone had.
  if (!keeps_group) old.st_mode &= ~S_IRWXG | (old.st_mode & S_IRWXO) << 3;
  ::fchmod(to, old.st_mode & ALLPERMS);
  ::fsync(to);
}

} // namespace

Replacement::Replacement(const std::string& path) : target_(past_links(path)), claim_path_(target_ + ".partial") {
  const std::string tag = new_tag();
  draft_path_ = claim_path_ + '.' + tag;
  claim_ = create_claim(claim_path_);
  // The old file may be private, so the draft is too until it takes that one's permissions.
  const int mode = ::access(target_.c_str(), F_OK) == 0 ? 0600 : 0666;
  if (::write(claim_, tag.data(), tag.size()) >= 0) draft_ = open_file(draft_path_, O_WRONLY | O_CREAT | O_EXCL, mode);
  if (draft_ >= 0) return;
  const int failure = errno;
  release();
  errno = failure;
  throw system_failure(claim_path_, "cannot write");
}

Replacement::~Replacement() { release(); }

void Replacement::release() {
  if (draft_ >= 0) {
    ::close(draft_);
    std::remove(draft_path_.c_str());
  }
  std::remove(claim_path_.c_str());
  ::close(claim_);
}

void Replacement::commit() {
  copy_permissions(target_, draft_);
  if (std::rename(draft_path_.c_str(), target_.c_str()) != 0) throw draft_failure(target_, "cannot replace");
  // Some file systems cannot sync a folder. A crash then leaves the old file, which is whole too.
  const int folder = open_file(std::filesystem::absolute(target_).parent_path(), O_RDONLY);
  if (folder < 0) return;
  ::fsync(folder);
  ::close(folder);
}

} // namespace shardgrad::detail
