// What open pages ask for again and again: whether anything has changed, and the grids. Each costs little
// while nothing changes, and the grids are rendered once for all who watch.
#pragma once

#include <mutex>

#include "server/http/conditional.hpp"
#include "service/live_plan.hpp"

namespace wheelyard {

class Board {
 public:
  Board(Yard& yard, LivePlan& plan) : yard_(yard), plan_(plan) {}

  // It changes with the plan, the matrix's error, the wheels, the work and whether anything schedules.
  std::string revision();
  // The body of /api/v1/matrix. A build's progress does not render it again.
  RenderedPage grids();

 private:
  // Another number for each plan.
  std::int64_t number_of(const std::shared_ptr<const Plan>& plan);

  Yard& yard_;
  LivePlan& plan_;

  std::mutex plan_mutex_;
  std::shared_ptr<const Plan> last_plan_;
  // It starts at the time, so that a restart with another matrix gives no number twice.
  std::int64_t plan_number_ = std::chrono::system_clock::now().time_since_epoch().count();

  std::mutex grids_mutex_;
  std::string grids_key_;
  RenderedPage grids_{""};
};

}  // namespace wheelyard
