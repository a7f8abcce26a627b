// Requests that wait for a build. One thread watches the yard for all of them, and does its work per cell.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <thread>

#include "core/state/status.hpp"
#include "server/http/http.hpp"
#include "server/state/options.hpp"
#include "service/live_plan.hpp"

namespace wheelyard {

// How a cell stands when a wait for it ends.
struct WaitOutcome {
  std::shared_ptr<const CellWheel> cell_wheel;  // its wheel
  std::string explanation;                      // if it has none: the body of the 404
};

// Says why a cell has no wheel, with the diagnosis and the last lines of a failed attempt. `otherwise` is
// for a cell with no work to tell of.
std::string explain_status(Yard& yard, const CellStatus& status, std::string_view otherwise,
                           const std::vector<Cell>& nearest);

class WaitingGuesses {
 public:
  using Respond = std::function<Response(const WaitOutcome&)>;

  WaitingGuesses(Yard& yard, LivePlan& plan, const ServerOptions& options);
  ~WaitingGuesses() { close(); }

  // Waits until the cell, which must be queued by now, has a wheel or will get none, or the hold has passed.
  // Past the limit, and once closed, it gives a 503 at once.
  Reply hold(const Cell& cell, Respond respond, std::optional<Filler> filler = std::nullopt);
  // Answers everyone who waits with a 503.
  void close();
  int held() const { return *held_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Waiter {
    std::weak_ptr<Wait> wait;
    Clock::time_point deadline;
    Respond respond;
  };
  using Waiters = std::map<Cell, std::list<Waiter>>;  // each list by deadline

  void watch();
  void review(bool arrivals);
  void forget_departed();

  Yard& yard_;
  LivePlan& plan_;
  const ServerOptions options_;
  const std::shared_ptr<std::atomic<int>> held_ = std::make_shared<std::atomic<int>>(0);

  std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
  Waiters arriving_;

  // The watcher's own.
  Waiters waiting_;
  std::int64_t seen_revisions_ = -1;
  Clock::time_point next_full_review_;
  std::thread watcher_;
};

}  // namespace wheelyard
