#include "cli/commands/survey.hpp"

#include "base/error.hpp"
#include "cli/terminal/signals.hpp"
#include "service/live_plan.hpp"
#include "service/source_reader.hpp"
#include "store/records/snapshot.hpp"

namespace wheelyard {

void require_yard(const Path& folder) {
  if (Yard::exists(folder)) return;
  throw InputError("there is no yard in " + quote(folder.string()),
                   "name its folder with --data, or start one with `wheelyard build`");
}

Plan plan_if_any(const Path& matrix_file, Yard* yard) {
  const bool no_matrix = matrix_file == CommonOptions().matrix && !std::filesystem::exists(matrix_file);
  return no_matrix ? Plan() : load_plan(matrix_file, yard, Lookup::none);
}

std::shared_ptr<const Plan> plan_with_sources(const Path& matrix_file, Yard* yard, Lookup lookup,
                                              const Path& data, const SandboxChoice& sandbox) {
  // Its sandbox must be left clean, whereas a look-up may be ended by the signal itself.
  std::optional<StopSignal> signal;
  SourceReader reader(data, sandbox, [&] {
    if (!signal) signal.emplace();
    return StopSignal::has_come();
  });
  auto plan = std::make_shared<const Plan>(load_plan(matrix_file, yard, lookup, &reader));
  if (StopSignal::has_come()) throw Error("reading the sources was stopped", "run it again to go on");
  return plan;
}

std::vector<CellStatus> survey_cells(const Path& matrix_file, Yard* yard, const Strings& selectors) {
  const Selection selection(selectors);
  const auto plan = std::make_shared<const Plan>(plan_if_any(matrix_file, yard));
  std::vector<CellStatus> statuses =
      (yard != nullptr ? take_snapshot(*yard, plan) : Snapshot{plan}).statuses();
  if (selectors.empty()) return statuses;

  std::vector<Cell> cells;
  for (const CellStatus& status : statuses) cells.push_back(status.cell);
  selection.require_matches(cells);
  std::erase_if(statuses, [&](const CellStatus& status) { return !selection.selects(status.cell); });
  return statuses;
}

}  // namespace wheelyard
