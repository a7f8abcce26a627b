#include "core/state/estimate.hpp"

#include <algorithm>

namespace wheelyard {
namespace {

constexpr std::int64_t kMegabyte = 1'000'000;
// What a further Python costs beside the first, until one has been measured.
constexpr double kUsualShare = 0.2;

Estimate cost_of(const Attempt& attempt, const WheelIndex& index) {
  Estimate cost;
  for (const StageCost& step : attempt.costs) {
    if (step.stage == Stage::fetch) continue;  // it depends on what the cache holds, and is done ahead
    cost.seconds += step.seconds;
    cost.cpu_seconds += step.cpu_seconds;
  }
  const CellWheel* cell_wheel = index.served(attempt.cell);
  if (cell_wheel != nullptr && cell_wheel->wheel->attempt == attempt.id)
    cost.wheel_bytes = cell_wheel->wheel->size;
  return cost;
}

// An attempt that only verified its cell's wheel again says nothing of a build's cost.
bool built_a_wheel(const Attempt& attempt) {
  return attempt.outcome == Outcome::succeeded &&
         (!attempt.shortcuts.empty() || attempt.cost_of(Stage::compile) != nullptr);
}

Estimate from_recipe(const Spec& spec) {
  const double seconds = 60.0 * spec.cpu_minutes();
  return {.seconds = seconds, .cpu_seconds = seconds};
}

}  // namespace

Estimate& Estimate::operator+=(const Estimate& other) {
  seconds += other.seconds;
  cpu_seconds += other.cpu_seconds;
  wheel_bytes += other.wheel_bytes;
  return *this;
}

void Estimator::Mean::add(const Estimate& cost) {
  sum += cost;
  ++count;
}

Estimate Estimator::Mean::value() const {
  return {sum.seconds / count, sum.cpu_seconds / count, sum.wheel_bytes / count, true};
}

Estimator::Estimator(const WheelIndex& index, const WorkRecord& work) {
  std::map<Cell, std::vector<Estimate>> families;
  for (const auto& [cell, attempt] : work.last_attempts) {
    if (!built_a_wheel(attempt)) continue;
    families[cell.family()].push_back(cost_of(attempt, index));
    note_toolchain(cell);
  }
  for (auto& [family, costs] : families) {
    begun_families_.insert(family);
    std::ranges::sort(costs, std::greater(), &Estimate::cpu_seconds);
    History& history = history_[family.package];
    history.first.add(costs.front());
    for (const Estimate& cost : std::span(costs).subspan(1)) history.further.add(cost);
  }
}

Estimate Estimator::next(const Spec& spec) {
  toolchain_bytes_ += note_toolchain(spec.cell);
  const bool is_first = begun_families_.insert(spec.cell.family()).second;
  const auto history = history_.find(spec.cell.package);
  const bool is_known = history != history_.end();
  if (!is_first && is_known && history->second.further.count > 0) return history->second.further.value();
  Estimate estimate = is_known ? history->second.first.value() : from_recipe(spec);
  if (!is_first) {
    estimate.seconds *= kUsualShare;
    estimate.cpu_seconds *= kUsualShare;
  }
  return estimate;
}

// The sizes are those of torch 2.6 and CUDA 12.4. NVIDIA's libraries are hard links between Pythons.
std::int64_t Estimator::note_toolchain(const Cell& cell) {
  const auto if_new = [&](const std::string& layer, std::int64_t megabytes) {
    return layers_.insert(layer + to_string(cell.arch)).second ? megabytes * kMegabyte : 0;
  };
  const bool has_cuda = !cell.flavour.cuda.is_cpu();
  return if_new(cell.flavour.str() + cell.python.str(), has_cuda ? 2900 : 1000) +
         if_new(cell.flavour.str(), has_cuda ? 2700 : 0) +
         if_new(cell.flavour.cuda.str(), has_cuda ? 3000 : 800);
}

}  // namespace wheelyard
