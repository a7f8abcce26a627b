// The seam between the queue and the places where cells are built: this machine, or a cluster.
#pragma once

#include <set>

#include "core/state/snapshot.hpp"

namespace wheelyard {

// A cell that waits or runs, with what it needs.
struct Claim {
  Cell cell;
  Priority priority = Priority::background;
  int memory_per_job_mb = 0;
  int jobs = 0;           // 0 while it waits
  bool follows = false;   // a sibling has been built, so it has little to compile and nothing to wait for
  bool rebuilds = false;  // it is compiled though it has a current wheel
};

// A cell that a dispatcher has taken on, whether or not its attempt has begun.
struct TakenCell {
  BuildKey key;
  std::string waiting_on;
};

struct EndedCell {
  Cell cell;
  bool by_fault = false;  // it is still queued, and should pause
};

struct DispatchNews {
  std::vector<EndedCell> ended;
  std::map<Cell, TakenCell> taken;  // all of them
};

struct Offer {
  Snapshot snapshot;
  std::vector<Claim> waiting;  // in the queue's order
  std::set<Cell> last_tries;   // a fault now blocks these, rather than queueing them again
};

// One thread calls it, and no call waits for a build or the network.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;
  // Called once, when this process becomes the yard's scheduler: takes on or clears away what the last one
  // left.
  virtual void take_over() = 0;
  // Called before this process gives that up. Returns when it records nothing more.
  virtual void step_down() = 0;

  // How much of the queue it wants to be offered.
  virtual size_t horizon() const = 0;
  // Empty if nothing has changed since the last call.
  virtual std::optional<DispatchNews> news() = 0;
  // Takes on the cells that it has room for. Returns why others wait.
  virtual std::map<Cell, std::string> offer(const Offer& offer) = 0;
  // Gives up a cell whose spec is out of date.
  virtual void stop(const Cell& cell) = 0;
};

}  // namespace wheelyard
