#include "scheduler/local/policy.hpp"

#include <algorithm>
#include <set>

namespace wheelyard {
namespace {

// Cells with equal keys can share compiled objects.
Cell sharing_key(const Claim& claim) {
  Cell cell = claim.cell.family();
  cell.flavour.torch = {};
  return cell;
}

int usual_builds(Capacity capacity) {
  return std::clamp(capacity.cores, 1, std::max(2, capacity.cores / 4));
}

// How many builds will share the machine.
int sharers(const std::vector<Claim>& waiting, const std::vector<Claim>& running, Capacity capacity) {
  std::set<Cell> builds;
  for (const auto* claims : {&waiting, &running}) {
    for (const Claim& claim : *claims) builds.insert(claim.follows ? claim.cell : sharing_key(claim));
  }
  return std::clamp(static_cast<int>(builds.size()), 1, usual_builds(capacity));
}

}  // namespace

Decision decide(const std::vector<Claim>& waiting, std::vector<Claim> running, Capacity capacity) {
  const int share = sharers(waiting, running, capacity);
  int free_mb = capacity.memory_mb;
  for (const Claim& claim : running) free_mb -= claim.jobs * claim.memory_per_job_mb;

  Decision decision;
  bool short_of_memory = false;
  for (Claim claim : waiting) {
    const auto leader = std::ranges::find_if(running, [&](const Claim& other) {
      return !claim.follows && !other.follows && sharing_key(other) == sharing_key(claim);
    });
    const int most_builds = usual_builds(capacity) + (claim.priority >= Priority::request ? 1 : 0);
    if (leader != running.end()) {
      const bool is_sibling = leader->cell.flavour == claim.cell.flavour;
      decision.waiting_on[claim.cell] = "waits to share the objects of " +
                                        (is_sibling ? leader->cell.python.str() : leader->cell.flavour.str());
    } else if (std::ssize(running) >= most_builds) {
      decision.waiting_on[claim.cell] = "waits for free cores";
    } else if (short_of_memory || (!running.empty() && free_mb < claim.memory_per_job_mb)) {
      short_of_memory = true;  // nothing overtakes it, or it might wait for ever
      decision.waiting_on[claim.cell] = "waits for free memory";
    } else {
      const int by_memory =
          std::min(free_mb, capacity.memory_mb / share) / std::max(1, claim.memory_per_job_mb);
      claim.jobs = std::clamp(std::min(2 * capacity.cores / share, by_memory), 1, capacity.cores);
      free_mb -= claim.jobs * claim.memory_per_job_mb;
      running.push_back(claim);
      decision.start.push_back(claim);
    }
  }
  return decision;
}

}  // namespace wheelyard
