// A cell's state is derived, never stored: from its spec, its wheels, its last attempt and the queue.
#pragma once

#include "core/plan/plan.hpp"
#include "core/state/attempt.hpp"

namespace wheelyard {

enum class WheelState { none, current, stale };
enum class WorkState { idle, queued, running, failed, blocked };

std::string to_string(WheelState state);
std::string to_string(WorkState state);

struct CellStatus {
  Cell cell;
  std::optional<Spec> spec;  // none: the matrix would not build it
  bool planned = false;      // it is on the axes
  WheelState wheel = WheelState::none;
  WorkState work = WorkState::idle;
  std::optional<CellWheel> cell_wheel;  // the wheel that is served, with its `current_runs`
  std::optional<Attempt> attempt;       // the last one
  int queue_position = 0;               // from 1, while queued; running cells are not counted
  std::string reason;                   // why it failed, is blocked or waits

  // Its wheel is current and has evidence, under today's tests, and has failed on no GPU.
  bool green() const;
  bool has_failed_on_gpu() const { return cell_wheel && !gpu_failure(cell_wheel->gpu_runs).empty(); }
  // Empty without a wheel, and for a `cpu` flavour.
  std::string gpu_summary() const;
  bool is_replaced_by(const QueueEntry& entry) const {
    return cell_wheel && entry.replaces == cell_wheel->wheel->id;
  }
  // The attempt that failed or was blocked. A cell that failed on a GPU has none.
  const Attempt* failed_attempt() const;
  bool is_under_way() const { return work == WorkState::queued || work == WorkState::running; }
};

// The most that any of some successful compiles has shown.
struct CompileSize {
  int files = 0;
  std::int64_t peak_memory = 0;
  bool is_whole = false;  // or else each found many files cached, and those may be the largest

  void include(const CompileSize& other);
};

// What the yard knows of work, as of one moment.
struct WorkRecord {
  std::map<Cell, Attempt> last_attempts;
  std::vector<QueueEntry> queue;  // in order. A cell stays in it while it runs
  std::map<Cell, CompileSize> compile_sizes;

  // Attempts may come in any order, and more than once.
  void add(Attempt attempt);
  bool is_running(const Cell& cell) const;
};

// Whether it was built from a source that has since become a fork, and so must not reach a plain install.
bool is_withheld(const CellWheel& cell_wheel, const Plan& plan);

CellStatus cell_status(const Cell& cell, const Plan& plan, const WheelIndex& index, const WorkRecord& work);
// Every cell that is planned, has a wheel or is queued, and each one that was built on demand; sorted.
std::vector<CellStatus> cell_statuses(const Plan& plan, const WheelIndex& index, const WorkRecord& work);

// A part of that list, so that a page of it does not cost all of it.
struct CellPage {
  Selection selection;
  std::optional<Cell> after;
  size_t limit = SIZE_MAX;
};
std::vector<CellStatus> cell_statuses(const Plan& plan, const WheelIndex& index, const WorkRecord& work,
                                      const CellPage& page);

}  // namespace wheelyard
