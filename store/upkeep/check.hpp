// Reads a whole yard and holds it against its own records. Writes nothing, and can run beside a server.
#pragma once

#include "base/text.hpp"
#include "store/yard.hpp"

namespace wheelyard {

struct Damage {
  std::string subject;  // a wheel's name, "attempt 7" or "the database"
  std::string detail;
};

struct CheckReport {
  std::int64_t wheels = 0;
  std::int64_t bytes = 0;
  std::int64_t attempts = 0;
  // Wheels on their way in or out, or left by a process that died. They are no damage: a sweep takes them.
  std::int64_t unpublished = 0;
  std::vector<Damage> damage;
};

CheckReport check_yard(Yard& yard);
// For a file from `back_up`, under any name. Throws Error if it is no yard.
CheckReport check_backup(const Path& file);

}  // namespace wheelyard
