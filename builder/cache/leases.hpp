// Keeps what a build uses from being trimmed, by this process or any other.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/file_lock.hpp"

namespace wheelyard {

// Users of the cache's PARENT/NAME share this lock, and whoever removes it takes it alone.
std::unique_ptr<FileLock> use_lock(const Path& entry);
// Whoever makes the entry takes this one.
std::unique_ptr<FileLock> making_lock(const Path& entry);

// The entries that one piece of work uses, until it is destroyed. For any number of threads.
class CacheLeases {
 public:
  // The entry need not exist yet, but its parent must. Returns whether it was not held before.
  bool add(const Path& entry);

 private:
  std::mutex mutex_;
  std::map<Path, std::unique_ptr<FileLock>> locks_;
};

}  // namespace wheelyard
