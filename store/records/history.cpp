#include "store/records/history.hpp"

#include <algorithm>

#include "store/records/columns.hpp"
#include "store/records/demand.hpp"
#include "store/records/wheels.hpp"

namespace wheelyard {
namespace {

std::map<Cell, double> longest_compiles(Database& database) {
  std::map<Cell, double> longest;
  Rows rows = database.query("SELECT cell, steps FROM wheels JOIN attempts ON attempts.id = wheels.attempt");
  while (rows.next()) {
    double& seconds = longest[decode(Cell::parse, rows.view(0)).family()];
    for (const StageCost& step : decode_stored_costs(rows.view(1))) {
      if (step.stage == Stage::compile) seconds = std::max(seconds, step.cpu_seconds);
    }
  }
  return longest;
}

}  // namespace

History load_history(Yard& yard, int days) {
  const std::int64_t today = now() / kDay;
  const std::int64_t first = today - days + 1;
  History history;
  for (std::int64_t day = first; day <= today; ++day) history.days[day * kDay];

  const auto index = load_wheel_index(yard);
  std::map<WheelId, const Cell*> cells;
  for (const CellWheel& cell_wheel : index->cell_wheels())
    cells.emplace(cell_wheel.wheel->id, &cell_wheel.cell);
  Database& database = yard.database();
  std::map<Cell, double> compiles = longest_compiles(database);

  for (Rows rows =
           database.query("SELECT day, wheel, count FROM downloads WHERE day BETWEEN ? AND ?", first, today);
       rows.next();) {
    const auto cell = cells.find(rows.integer(1));
    if (cell == cells.end()) continue;
    const double saved = compiles[cell->second->family()] * static_cast<double>(rows.integer(2));
    for (Tally* tally : {&history.days[rows.integer(0) * kDay], &history.packages[cell->second->package]}) {
      tally->downloads += rows.integer(2);
      tally->saved_cpu_seconds += saved;
    }
  }
  for (Rows rows =
           database.query("SELECT day, count FROM daily_misses WHERE day BETWEEN ? AND ?", first, today);
       rows.next();) {
    history.days[rows.integer(0) * kDay].misses = rows.integer(1);
  }
  return history;
}

}  // namespace wheelyard
