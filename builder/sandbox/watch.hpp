#pragma once

#include "builder/host/reporter.hpp"
#include "builder/sandbox/sandbox.hpp"

namespace wheelyard {

// Holds a running job to the limits that are the same in every sandbox.
class Watch {
 public:
  Watch(const Limits& limits, Listener& listener);

  // Passes the job's output on, up to its limit.
  void take(std::string_view bytes);
  // To be asked at least once a second. After a no, the job must be ended.
  bool go_on();
  Exit::Ending ending() const { return ending_; }

 private:
  Listener& listener_;
  std::chrono::steady_clock::time_point deadline_;
  std::int64_t output_left_;
  Exit::Ending ending_ = Exit::Ending::by_itself;
};

}  // namespace wheelyard
