// Fetches the next cells' toolchains while others compile.
#pragma once

#include <future>

#include "scheduler/local/executor.hpp"
#include "scheduler/queue/dispatcher.hpp"

namespace wheelyard {

class Lookahead {
 public:
  explicit Lookahead(Executor& executor) : executor_(executor) {}
  ~Lookahead() { stop_.request_stop(); }

  // Starts fetching for the first of the waiting cells, unless that is under way or done. While a running
  // cell fetches, the network is left to it.
  void consider(const std::vector<Claim>& waiting, const std::vector<Claim>& running,
                const Snapshot& snapshot);

 private:
  Executor& executor_;
  std::vector<Cell> fetched_for_;
  std::stop_source stop_;
  std::future<void> fetching_;
};

}  // namespace wheelyard
