#include "store/records/pins.hpp"

#include "store/records/work_rows.hpp"

namespace wheelyard {

Pins load_pins(Yard& yard) {
  Pins pins;
  Rows rows = yard.database().query("SELECT name, value FROM pins");
  while (rows.next()) pins.emplace(rows.text(0), rows.text(1));
  return pins;
}

void save_pins(Yard& yard, const Pins& pins) {
  if (pins.empty()) return;
  Database& database = yard.database();
  Transaction transaction(database);
  std::int64_t changed = 0;
  for (const auto& [name, value] : pins) {
    changed += database.run(
        "INSERT INTO pins (name, value) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2 WHERE value != "
        "?2",
        name, value);
  }
  if (changed > 0) note_work_change(database);
  transaction.commit();
}

}  // namespace wheelyard
