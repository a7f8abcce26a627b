#include "builder/cache/leases.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/sha256.hpp"

namespace wheelyard {
namespace {

// One file serves all entries of a folder, each with bytes that its name picks, so no lock file is ever
// removed. The first two bytes are for downloads.hpp.
std::unique_ptr<FileLock> lock_of(const Path& entry, int which) {
  constexpr size_t kDigits = 14;
  const std::int64_t place =
      std::stoll(sha256_hex(entry.filename().string()).substr(0, kDigits), nullptr, 16);
  return std::make_unique<FileLock>(entry.parent_path() / ".lock", 2 * (place + 1) + which);
}

}  // namespace

std::unique_ptr<FileLock> use_lock(const Path& entry) {
  return lock_of(entry, 0);
}

std::unique_ptr<FileLock> making_lock(const Path& entry) {
  return lock_of(entry, 1);
}

bool CacheLeases::add(const Path& entry) {
  const std::lock_guard guard(mutex_);
  if (locks_.contains(entry)) return false;
  auto lock = use_lock(entry);
  lock->lock_shared();
  locks_[entry] = std::move(lock);
  utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);  // the folder's time is that of its last use
  return true;
}

}  // namespace wheelyard
