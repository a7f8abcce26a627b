// GET /api/v1/queue: what runs and waits, and how long each is likely to take.
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/documents/views.hpp"
#include "core/state/estimate.hpp"
#include "server/api/handlers.hpp"
#include "server/api/paging.hpp"

namespace wheelyard::api {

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
        {"seconds_left", std::lround(running ? seconds_left(*attempt, estimate, now()) : estimate.seconds)},
        {"queue_position", running ? Json() : Json(position)},
        {"waiting_on", running ? Json() : text_view(entry.waiting_on)},
        {"attempt", running ? attempt_view(*attempt) : Json()}};
    if (!page.add(view, std::to_string(seen))) break;
  }
  return std::move(page).response();
}

}  // namespace wheelyard::api
