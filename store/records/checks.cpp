#include "store/records/checks.hpp"

#include "store/records/columns.hpp"

namespace wheelyard {

std::vector<Check> load_checks(Yard& yard, const CellWheel& cell_wheel) {
  Rows rows = yard.database().query(
      "SELECT name, result, detail, cause, nullif(device, '') FROM checks WHERE wheel = ? AND cell_key = ? "
      "ORDER BY position, device",
      cell_wheel.wheel->id, cell_key(cell_wheel.cell));
  std::vector<Check> checks;
  while (rows.next()) {
    const Check::Result result = decode(parse_check_result, rows.view(1));
    checks.push_back({rows.text(0), result, rows.text(2), rows.optional_text(3), rows.optional_text(4)});
  }
  return checks;
}

void write_checks(Database& database, WheelId wheel, const Cell& cell, const std::vector<Check>& checks) {
  const std::string key = cell_key(cell);
  database.run("DELETE FROM checks WHERE wheel = ? AND cell_key = ? AND device = ''", wheel, key);
  for (int position = 0; const Check& check : checks) {
    database.run("INSERT OR REPLACE INTO checks VALUES (?, ?, ?, coalesce(?, ''), ?, ?, ?, ?, ?)", wheel, key,
                 check.name, check.device, position++, to_string(check.result), check.detail, check.cause,
                 now());
  }
}

}  // namespace wheelyard
