#include "store/upkeep/probe.hpp"

#include "base/error.hpp"
#include "store/sqlite/database.hpp"

namespace wheelyard {

void probe_yard(const Yard& yard) {
  const Path file = Database::file_in(yard.folder());
  if (!Yard::exists(yard.folder())) throw Error(file.string() + " is gone");
  Database database(yard.folder());
  database.keep_wal_on_close();
  if (database.integer("SELECT count(*) FROM yard WHERE id = ?", yard.id()) == 0) {
    throw Error(file.string() + " has been replaced by another yard's");
  }
}

}  // namespace wheelyard
