#include "scheduler/local/lookahead.hpp"

#include <algorithm>

namespace wheelyard {
namespace {

// A toolchain takes gigabytes, so few are fetched before their time.
constexpr size_t kCellsAhead = 2;

}  // namespace

void Lookahead::consider(const std::vector<Claim>& waiting, const std::vector<Claim>& running,
                         const Snapshot& snapshot) {
  const WorkRecord& work = *snapshot.work;
  const auto has_fetched = [&](const Claim& claim) {
    if (!work.is_running(claim.cell)) return false;
    return work.last_attempts.at(claim.cell).progress.stage > Stage::fetch;
  };
  if (running.empty() || !std::ranges::all_of(running, has_fetched)) return;
  if (fetching_.valid() && fetching_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;

  std::vector<Cell> next;
  std::vector<Spec> specs;
  for (const Claim& claim : std::span(waiting).first(std::min(waiting.size(), kCellsAhead))) {
    next.push_back(claim.cell);
    if (std::ranges::count(fetched_for_, claim.cell) == 0)
      specs.push_back(std::get<Spec>(snapshot.plan->spec_for(claim.cell)));
  }
  fetched_for_ = std::move(next);
  if (specs.empty()) return;
  fetching_ = std::async(std::launch::async, [this, snapshot, specs = std::move(specs)] {
    for (const Spec& spec : specs) {
      try {
        executor_.fetch_ahead(snapshot, spec, [this] { return stop_.stop_requested(); });
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its attempt will meet and report it
      }
    }
  });
}

}  // namespace wheelyard
