#pragma once

#include "base/files.hpp"

namespace wheelyard {

// An exclusive lock, which the kernel releases if the process dies. Two objects on one file exclude
// each other within a process too. Meets the standard's Lockable.
//
// It is an open file description lock (fcntl) on one byte, not a flock: that kind can be looked at
// without being taken, and one file can carry many of them.
class FileLock {
 public:
  // Makes the file if it is missing. Throws Fault.
  explicit FileLock(const Path& file, std::int64_t byte = 0);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  void lock();
  bool try_lock();
  void unlock();
  // Any number may hold it in this way, while nobody holds it alone.
  void lock_shared();
  bool try_lock_shared();

  // Locks on other bytes, which any number of objects can hold at once.
  void share_byte(std::int64_t byte);
  void release_byte(std::int64_t byte);

  // Whether any object holds the lock. Takes nothing and makes no file.
  static bool is_held(const Path& file, std::int64_t byte = 0);

 private:
  bool take(short type, bool wait);

  Path file_;
  std::int64_t byte_;
  int descriptor_;
};

}  // namespace wheelyard
