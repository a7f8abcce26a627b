#include "scheduler/kubernetes/grouping.hpp"

#include <algorithm>

#include "core/state/estimate.hpp"
#include "scheduler/attempt/donors.hpp"

namespace wheelyard {
namespace {

// With half as many waiting as running, a growing cluster is filled in a few rounds.
constexpr int kLeastWaiting = 8;

bool is_enough(const PodNeeds& given, const PodNeeds& needed) {
  return given.arch == needed.arch && given.gpu == needed.gpu && 2 * given.cores > needed.cores &&
         given.memory_mb / given.cores >= needed.memory_mb / needed.cores;
}

CurrentWheel current_wheel(const CellStatus& status, const Claim& claim) {
  if (claim.rebuilds || status.wheel != WheelState::current) return CurrentWheel::none;
  return status.cell_wheel->origin == WheelOrigin::imported ? CurrentWheel::imported : CurrentWheel::built;
}

class Grouper {
 public:
  Grouper(const std::vector<OpenJob>& open, const ClusterLimits& limits)
      : room_(limits.jobs - static_cast<int>(open.size())) {
    int running = 0;
    for (const OpenJob& job : open) {
      open_.emplace(job.family, &job);
      ++(job.is_running ? running : waiting_[job.needs]);
    }
    most_waiting_ = std::max(kLeastWaiting, running / 2);
  }

  // The cell's group, or null if it must wait.
  Group* place(const Claim& claim, const PodNeeds& needs) {
    const auto key = std::pair(claim.cell.family(), needs);
    if (const auto known = index_.find(key); known != index_.end()) return &groups_[known->second];
    Group group{.needs = needs, .is_awaited = claim.priority >= Priority::request};
    for (auto [job, end] = open_.equal_range(key.first); job != end; ++job) {
      if (is_enough(job->second->needs, needs)) group.job = job->second->name;
    }
    if (!group.job) {
      if (room_ <= 0 || (waiting_[needs] >= most_waiting_ && !group.is_awaited)) return nullptr;
      --room_;
      ++waiting_[needs];
    }
    index_[key] = groups_.size();
    return &groups_.emplace_back(std::move(group));
  }

  std::vector<Group> groups() && { return std::move(groups_); }

 private:
  int room_;
  int most_waiting_ = 0;
  std::multimap<Cell, const OpenJob*> open_;
  std::map<PodNeeds, int> waiting_;
  std::map<std::pair<Cell, PodNeeds>, size_t> index_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Group> group_cells(const Offer& offer, const std::vector<OpenJob>& open, const NodeKinds& nodes,
                               const ClusterLimits& limits) {
  Grouper grouper(open, limits);
  std::optional<Estimator> estimator;  // it reads every attempt, and most offers start no Job
  PastAttempts attempts(*offer.snapshot.work);
  for (const Claim& claim : offer.waiting) {
    const Cell& cell = claim.cell;
    const PastNeeds& past = attempts.needs_of(cell);
    CellStatus status = cell_status(cell, *offer.snapshot.plan, *offer.snapshot.index, {});
    const PodNeeds needs = pod_needs(*status.spec, current_wheel(status, claim), past, nodes, limits.pod);
    Group* group = grouper.place(claim, needs);
    if (group == nullptr) continue;
    group->killed_at_mb = past.killed_at_mb;
    if (group->specs.empty() && !group->job && current_wheel(status, claim) == CurrentWheel::none &&
        (claim.rebuilds || !(claim.follows || expects_reuse(*status.spec, *offer.snapshot.index)))) {
      if (!estimator) estimator.emplace(*offer.snapshot.plan, *offer.snapshot.index, *offer.snapshot.work);
      group->cpu_seconds = estimator->next(*status.spec).cpu_seconds;
    }
    group->specs.push_back(*std::move(status.spec));
  }
  return std::move(grouper).groups();
}

}  // namespace wheelyard
