// GET /api/v1/queue: what runs and waits, and how long each is likely to take.
#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/documents/views.hpp"
#include "core/state/estimate.hpp"
#include "server/api/handlers.hpp"
#include "server/api/paging.hpp"

namespace wheelyard::api {
namespace {

// Earlier builds say more than a count of files, which differ widely in cost; a count says more than a
// recipe's rough figure, or than a time that has passed already. An estimate leaves the fetch out.
double seconds_left(const Attempt& attempt, const Estimate& estimate) {
  const Progress& progress = attempt.progress;
  if (progress.stage <= Stage::fetch) return estimate.seconds;
  auto spent = static_cast<double>(now() - attempt.started);
  if (const StageCost* fetch = attempt.cost_of(Stage::fetch)) spent -= fetch->seconds;
  spent = std::max(spent, 1.0);
  const bool is_counted = progress.stage == Stage::compile && progress.files_done > 0 &&
                          progress.files_done < progress.files_total;
  if (is_counted && (!estimate.measured || spent >= estimate.seconds))
    return std::max(1.0, spent * (progress.files_total - progress.files_done) / progress.files_done);
  return std::max(0.0, estimate.seconds - spent);
}

}  // namespace

Response list_queue(const Request& request, Context& context) {
  Page page(request, "queue");
  const std::int64_t skipped = read_cursor(request, parse_count).value_or(0);
  const auto [plan, index, work, scheduled] = context.snapshot();
  Estimator estimator(*plan, *index, *work);
  std::int64_t seen = 0;
  int position = 0;
  for (const QueueEntry& entry : work->queue) {
    const bool running = work->is_running(entry.cell);
    if (!running) ++position;
    const auto spec = plan->spec_for(entry.cell);
    const Estimate estimate =
        std::holds_alternative<Spec>(spec) ? estimator.next(std::get<Spec>(spec)) : Estimate();
    if (++seen <= skipped) continue;
    const Attempt* attempt = running ? &work->last_attempts.at(entry.cell) : nullptr;
    const Json view = {
        {"cell", entry.cell.str()},
        {"priority", to_string(entry.priority)},
        {"queued", format_time(entry.queued)},
        {"cpu_minutes", entry.cost},
        {"seconds_left", std::lround(running ? seconds_left(*attempt, estimate) : estimate.seconds)},
        {"queue_position", running ? Json() : Json(position)},
        {"waiting_on", running ? Json() : text_view(entry.waiting_on)},
        {"attempt", running ? attempt_view(*attempt) : Json()}};
    if (!page.add(view, std::to_string(seen))) break;
  }
  return std::move(page).response();
}

}  // namespace wheelyard::api
