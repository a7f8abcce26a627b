// Which wheels are being read, by any process. For use within this folder.
#pragma once

#include <map>
#include <mutex>

#include "base/file_lock.hpp"
#include "core/state/wheel_index.hpp"

namespace wheelyard {

// A process shares a lock on the byte of DATA/read.lock whose offset is the wheel's id. One descriptor
// carries them all, so a download costs none.
class Readers {
 public:
  explicit Readers(const Path& folder);

  void enter(WheelId wheel);
  void leave(WheelId wheel) noexcept;

  static bool any(const Path& folder, WheelId wheel);

 private:
  std::mutex mutex_;
  FileLock file_;
  std::map<WheelId, int> counts_;
};

}  // namespace wheelyard
