#include "scheduler/local/local_dispatcher.hpp"

#include <utility>

#include "base/log.hpp"
#include "scheduler/local/policy.hpp"
#include "store/records/attempts.hpp"
#include "store/records/jobs.hpp"

namespace wheelyard {

LocalDispatcher::LocalDispatcher(Yard& yard, std::shared_ptr<Executor> executor, Capacity capacity)
    : yard_(yard), executor_(std::move(executor)), capacity_(capacity) {}

void LocalDispatcher::take_over() {
  forget_jobs(yard_);
  interrupt_running_attempts(yard_);
  executor_->take_over();
  lookahead_.emplace(*executor_);
}

void LocalDispatcher::step_down() {
  for (auto& [cell, running] : running_) running.stop.request_stop();
  lookahead_.reset();
  running_.clear();  // each future waits for its thread
}

size_t LocalDispatcher::horizon() const {
  return 200;  // only the head of the queue can start soon
}

std::optional<DispatchNews> LocalDispatcher::news() {
  DispatchNews news;
  for (auto& [cell, running] : running_) {
    if (running.outcome.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
      news.taken[cell] = {running.key};
      continue;
    }
    Outcome outcome = Outcome::interrupted;
    try {
      outcome = running.outcome.get();
    } catch (const std::exception& error) {
      log_warning(cell.str() + " could not be recorded: " + error.what());
    }
    news.ended.push_back({cell, outcome == Outcome::interrupted && !running.stop.stop_requested()});
  }
  for (const EndedCell& ended : news.ended) running_.erase(ended.cell);
  if (!std::exchange(has_started_, false) && news.ended.empty()) return std::nullopt;
  return news;
}

std::map<Cell, std::string> LocalDispatcher::offer(const Offer& offer) {
  std::vector<Claim> claims;
  for (const auto& [cell, running] : running_) claims.push_back(running.claim);
  Decision decision = decide(offer.waiting, claims, capacity_);
  if (decision.start.empty()) lookahead_->consider(offer.waiting, claims, offer.snapshot);
  for (const Claim& claim : decision.start) start(claim, offer);
  return std::move(decision.waiting_on);
}

void LocalDispatcher::stop(const Cell& cell) {
  running_.at(cell).stop.request_stop();
}

void LocalDispatcher::start(const Claim& claim, const Offer& offer) {
  Assignment assignment{.spec = std::get<Spec>(offer.snapshot.plan->spec_for(claim.cell)),
                        .plan = offer.snapshot.plan,
                        .jobs = claim.jobs,
                        .last_try = offer.last_tries.contains(claim.cell)};
  Running running{claim, assignment.spec.key()};
  running.outcome = std::async(std::launch::async, &Executor::execute, executor_, std::move(assignment),
                               running.stop.get_token());
  running_.emplace(claim.cell, std::move(running));
  has_started_ = true;
}

}  // namespace wheelyard
