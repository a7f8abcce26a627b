// Offers the yard's queue to a dispatcher, and decides what becomes of a cell after a fault.
#pragma once

#include <chrono>
#include <set>

#include "base/file_lock.hpp"
#include "core/state/snapshot.hpp"
#include "core/state/status.hpp"
#include "scheduler/queue/dispatcher.hpp"
#include "store/yard.hpp"

namespace wheelyard {

class Scheduler {
 public:
  // It runs the queued cells that `scope` selects, and any that were requested.
  Scheduler(Yard& yard, std::unique_ptr<Dispatcher> dispatcher, Selection scope = {});
  ~Scheduler();

  // Call it a few times a second, from one thread. While another process schedules this yard it does
  // nothing, and when that one has gone it takes over. Returns the cells whose attempts have just ended.
  std::vector<Cell> tick(const std::shared_ptr<const Plan>& plan);

 private:
  using Clock = std::chrono::steady_clock;
  using Reasons = std::map<Cell, std::string>;
  struct Faults {
    int count = 0;
    Clock::time_point pause_until;
  };

  bool take_charge();
  std::vector<Cell> take_news();
  void stop_outdated(const Plan& plan);
  Offer make_offer(const Snapshot& snapshot, Reasons& reasons);
  void save_reasons(const WorkRecord& work, const Reasons& reasons);

  Yard& yard_;
  std::unique_ptr<Dispatcher> dispatcher_;
  Selection scope_;
  FileLock lock_;
  bool in_charge_ = false;
  std::shared_ptr<const Plan> seen_plan_;
  std::int64_t seen_revision_ = -1;
  Clock::time_point rest_until_;
  std::set<Cell> needed_;  // by cells within the scope, and so within it too
  bool has_new_need_ = false;
  std::map<Cell, Faults> faults_;
  std::map<Cell, TakenCell> taken_;
};

}  // namespace wheelyard
