#include "core/state/status.hpp"

#include <algorithm>
#include <array>

#include "core/plan/gpu_check.hpp"

namespace wheelyard {
namespace {

void derive_gpu_runs(CellWheel& served, const Plan& plan) {
  if (served.gpu_runs.empty()) return;
  served.gpu_runs = current_runs(served.gpu_runs, gpu_check(plan, served.cell).test_key);
  const auto passed_test = [](const GpuRun& run) { return run.has(Check::kGpuTest, Check::Result::passed); };
  if (served.evidence != Evidence::unverified && std::ranges::any_of(served.gpu_runs, passed_test))
    served.evidence = Evidence::gpu_tested;
}

void derive_wheel(CellStatus& status, const Plan& plan, const WheelIndex& index) {
  const CellWheel* cell_wheel = index.served(status.cell);
  if (cell_wheel == nullptr || is_withheld(*cell_wheel, plan)) return;
  const bool stale = status.spec && !cell_wheel->is_current(*status.spec);
  status.wheel = stale ? WheelState::stale : WheelState::current;
  status.cell_wheel = *cell_wheel;
  derive_gpu_runs(*status.cell_wheel, plan);
  if (stale || !status.has_failed_on_gpu()) return;
  status.work = WorkState::failed;
  status.reason = gpu_failure(status.cell_wheel->gpu_runs);
}

void derive_work(CellStatus& status, const Attempt& last) {
  status.attempt = last;
  if (last.outcome == Outcome::running) {
    status.work = WorkState::running;
    status.reason.clear();
    return;
  }
  if (last.outcome == Outcome::succeeded || last.outcome == Outcome::interrupted || !status.spec) return;
  if (!last.key.same_attempt(status.spec->key())) return;
  status.work = last.outcome == Outcome::blocked ? WorkState::blocked : WorkState::failed;
  status.reason = last.reason;
}

// All but the cell's place in the queue.
CellStatus unqueued_status(const Cell& cell, const Plan& plan, const WheelIndex& index,
                           const WorkRecord& work) {
  CellStatus status{.cell = cell};
  if (const Spec* planned = plan.find(cell)) {
    status.cell = planned->cell;  // the matrix's spelling: 1.0 and 1.0.0 are one version
    status.spec = *planned;
    status.planned = true;
  } else if (auto answer = plan.spec_for(cell); std::holds_alternative<Spec>(answer)) {
    status.spec = std::get<Spec>(std::move(answer));
  }
  derive_wheel(status, plan, index);
  const auto last = work.last_attempts.find(cell);
  if (last != work.last_attempts.end()) derive_work(status, last->second);
  return status;
}

// `statuses` are sorted by cell.
void place_in_queue(std::span<CellStatus> statuses, const WorkRecord& work) {
  int position = 0;
  auto counted = work.queue.begin();
  for (auto entry = work.queue.begin(); entry != work.queue.end(); ++entry) {
    const auto status = std::ranges::lower_bound(statuses, entry->cell, {}, &CellStatus::cell);
    if (status == statuses.end() || status->cell != entry->cell) continue;
    if (status->work != WorkState::running) {
      for (; counted <= entry; ++counted) position += work.is_running(counted->cell) ? 0 : 1;
      status->work = WorkState::queued;
      status->queue_position = position;
      status->reason = entry->waiting_on;
    }
    if (statuses.size() == 1) return;
  }
}

// The first cells of the page, from each place that knows of cells. Sorted, without repeats.
std::vector<const Cell*> cells_of_page(const Plan& plan, const WheelIndex& index, const WorkRecord& work,
                                       const CellPage& page) {
  const auto on_page = [&](const Cell& cell) {
    return (!page.after || *page.after < cell) && page.selection.selects(cell);
  };
  std::vector<const Cell*> cells;
  const auto take_sorted = [&](const auto& items, const auto& cell_if_listed) {
    const size_t start = cells.size();
    for (const auto& item : items) {
      if (cells.size() - start == page.limit) break;
      const Cell* cell = cell_if_listed(item);
      if (cell != nullptr && (cells.size() == start || *cells.back() != *cell)) cells.push_back(cell);
    }
  };
  const auto own_cell = [&](const auto& item) { return on_page(item.cell) ? &item.cell : nullptr; };
  take_sorted(plan.specs(), own_cell);
  take_sorted(index.cell_wheels(),
              [&](const CellWheel& each) { return is_withheld(each, plan) ? nullptr : own_cell(each); });
  take_sorted(work.last_attempts, [&](const auto& entry) -> const Cell* {
    const auto& [cell, attempt] = entry;
    if (!on_page(cell) || plan.find(cell) != nullptr || attempt.found_no_release()) return nullptr;
    const bool wanted =
        attempt.outcome == Outcome::running || std::holds_alternative<Spec>(plan.spec_for(cell));
    return wanted ? &cell : nullptr;
  });
  for (const QueueEntry& entry : work.queue) {
    if (on_page(entry.cell) && plan.find(entry.cell) == nullptr) cells.push_back(&entry.cell);
  }

  const auto target = [](const Cell* cell) -> const Cell& { return *cell; };
  std::ranges::stable_sort(cells, {}, target);
  cells.erase(std::ranges::unique(cells, {}, target).begin(), cells.end());
  cells.resize(std::min(cells.size(), page.limit));
  return cells;
}

}  // namespace

std::string to_string(WheelState state) {
  constexpr std::array kNames{"none", "current", "stale"};
  return kNames.at(static_cast<size_t>(state));
}

std::string to_string(WorkState state) {
  constexpr std::array kNames{"idle", "queued", "running", "failed", "blocked"};
  return kNames.at(static_cast<size_t>(state));
}

bool CellStatus::green() const {
  return wheel == WheelState::current && cell_wheel && cell_wheel->evidence != Evidence::unverified &&
         (!spec || cell_wheel->key.tests == spec->test_key()) && !has_failed_on_gpu();
}

std::string CellStatus::gpu_summary() const {
  if (!cell_wheel || cell.flavour.cuda.is_cpu()) return {};
  return wheelyard::gpu_summary(cell_wheel->gpu_runs, cell_wheel->evidence);
}

const Attempt* CellStatus::failed_attempt() const {
  const bool is_stuck = work == WorkState::failed || work == WorkState::blocked;
  return is_stuck && attempt && attempt->reason == reason ? &*attempt : nullptr;
}

void CompileSize::include(const CompileSize& other) {
  files = std::max(files, other.files);
  peak_memory = std::max(peak_memory, other.peak_memory);
  is_whole = is_whole || other.is_whole;
}

void WorkRecord::add(Attempt attempt) {
  const StageCost* compile = attempt.cost_of(Stage::compile);
  if (attempt.outcome == Outcome::succeeded && compile != nullptr) {
    compile_sizes[attempt.cell].include(
        {attempt.progress.files_total, compile->peak_memory, attempt.compiled_afresh()});
  }
  Attempt& last = last_attempts[attempt.cell];
  if (attempt.id >= last.id) last = std::move(attempt);
}

bool WorkRecord::is_running(const Cell& cell) const {
  const auto last = last_attempts.find(cell);
  return last != last_attempts.end() && last->second.outcome == Outcome::running;
}

bool is_withheld(const CellWheel& cell_wheel, const Plan& plan) {
  const Cell& cell = cell_wheel.cell;
  if (cell_wheel.origin == WheelOrigin::imported) return false;
  if (std::ranges::count(plan.forks_of(cell.package), cell.version, &Version::without_local) == 0)
    return false;
  const auto answer = plan.spec_for(cell);
  return !std::holds_alternative<Spec>(answer) || !cell_wheel.is_current(std::get<Spec>(answer));
}

CellStatus cell_status(const Cell& cell, const Plan& plan, const WheelIndex& index, const WorkRecord& work) {
  CellStatus status = unqueued_status(cell, plan, index, work);
  place_in_queue({&status, 1}, work);
  return status;
}

std::vector<CellStatus> cell_statuses(const Plan& plan, const WheelIndex& index, const WorkRecord& work) {
  return cell_statuses(plan, index, work, CellPage{});
}

std::vector<CellStatus> cell_statuses(const Plan& plan, const WheelIndex& index, const WorkRecord& work,
                                      const CellPage& page) {
  const std::vector<const Cell*> cells = cells_of_page(plan, index, work, page);
  std::vector<CellStatus> statuses;
  statuses.reserve(cells.size());
  for (const Cell* cell : cells) statuses.push_back(unqueued_status(*cell, plan, index, work));
  place_in_queue(statuses, work);
  return statuses;
}

}  // namespace wheelyard
