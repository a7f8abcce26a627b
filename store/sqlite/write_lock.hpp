#pragma once

#include <optional>

#include "base/file_lock.hpp"

namespace wheelyard {

// DATA/write.lock, held for every write transaction and checkpoint: SQLite before 3.51.3 can lose a commit
// that races another connection's checkpoint.
//
// The file also holds a count that every process maps. It is odd while the lock is held, so whoever sees
// the same even count twice knows, without a system call, that nothing was written in between.
class WriteLock {
 public:
  explicit WriteLock(const Path& folder);
  ~WriteLock();

  void lock();
  void unlock();

  // Empty while somebody writes, and from the death of a writer until the next write.
  std::optional<std::uint64_t> quiet_count() const;

 private:
  FileLock lock_;
  std::uint64_t* count_;
};

}  // namespace wheelyard
