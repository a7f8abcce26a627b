#pragma once

#include "core/state/status.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// Prints attempts as they go: cell, step, files done of total, and time. It reads the yard, so it shows
// another process's builds as well.
class ProgressPrinter {
 public:
  // It shows only attempts that are running now or start later.
  ProgressPrinter(Yard& yard, Selection selection);

  // A line for each attempt that has changed, and once a minute for one that has not.
  void print_news();

 private:
  struct Shown {
    Progress progress;
    UnixTime time = 0;
  };

  Yard& yard_;
  Selection selection_;
  AttemptId newest_ = 0;
  std::map<AttemptId, Shown> running_;
};

}  // namespace wheelyard
