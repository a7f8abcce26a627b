#include "service/cell_actions.hpp"

#include "scheduler/queue/backlog.hpp"
#include "store/records/audit.hpp"
#include "store/records/queue.hpp"

namespace wheelyard {
namespace {

Refusal conflict(const CellStatus& status, std::string_view obstacle) {
  return {status.cell.str() + " " + std::string(obstacle), Refusal::Kind::conflict};
}

Refusal not_allowed(const Snapshot& snapshot, const Cell& cell) {
  return std::get<Refusal>(snapshot.plan->spec_for(cell));
}

void queue_audited(Yard& yard, const Spec& spec, Priority priority, std::string_view actor,
                   AuditAction action, const std::optional<CellWheel>& replaced = {}) {
  QueueEntry entry = queue_entry(spec, priority);
  if (replaced) entry.replaces = replaced->wheel->id;
  audited(yard, actor, action, spec.cell.str(), [&] {
    enqueue(yard, {entry});
    return true;
  });
}

}  // namespace

std::optional<Refusal> retry_cell(Yard& yard, const Snapshot& snapshot, const Cell& cell,
                                  std::string_view actor) {
  const CellStatus status = snapshot.status(cell);
  if (!status.spec) return not_allowed(snapshot, cell);
  if (status.is_under_way()) return conflict(status, "is in the queue already");
  if (status.green())
    return conflict(status, "has a current, verified wheel; `wheelyard build --rebuild` builds it anew");
  queue_audited(yard, *status.spec, Priority::command, actor, AuditAction::retry,
                status.has_failed_on_gpu() ? status.cell_wheel : std::nullopt);
  return std::nullopt;
}

void rebuild_cell(Yard& yard, const CellStatus& status, std::string_view actor) {
  queue_audited(yard, status.spec.value(), Priority::command, actor, AuditAction::rebuild, status.cell_wheel);
}

std::optional<Refusal> cancel_cell(Yard& yard, const Snapshot& snapshot, const Cell& cell,
                                   std::string_view actor) {
  const CellStatus status = snapshot.status(cell);
  if (!status.spec) return not_allowed(snapshot, cell);
  if (audited(yard, actor, AuditAction::cancel, status.cell.str(),
              [&] { return cancel(yard, *status.spec); }))
    return std::nullopt;
  return conflict(status, "is neither queued nor being built");
}

std::optional<Refusal> move_cell_up(Yard& yard, const Snapshot& snapshot, const Cell& cell,
                                    std::string_view actor) {
  const CellStatus status = snapshot.status(cell);
  if (!status.spec) return not_allowed(snapshot, cell);
  if (status.work != WorkState::queued) return conflict(status, "does not wait in the queue");
  queue_audited(yard, *status.spec, Priority::operator_choice, actor, AuditAction::move_up);
  return std::nullopt;
}

}  // namespace wheelyard
