#pragma once

#include "base/clock.hpp"
#include "builder/sandbox/sandbox.hpp"

namespace wheelyard {

// Stands between a job and its listener, and stops the job when it has written too much to `folders`, or when
// their disk is all but full. No sandbox can put a quota on a folder of this machine, so they are measured.
class DiskGuard : public Listener {
 public:
  DiskGuard(Listener& listener, std::vector<Path> folders, std::int64_t limit);

  void output(std::string_view bytes) override { listener_.output(bytes); }
  bool should_stop() override;
  // For a job that was stopped or has failed. Throws Error if it passed its limit, and Fault if the disk is
  // full.
  void require_room();

 private:
  void measure();

  Listener& listener_;
  std::vector<Path> folders_;
  std::int64_t limit_;
  UnixTime started_ = now();
  std::chrono::steady_clock::time_point next_measure_;
  bool is_over_limit_ = false;
  bool is_disk_full_ = false;
};

}  // namespace wheelyard
