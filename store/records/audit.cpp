#include "store/records/audit.hpp"

#include <pwd.h>
#include <unistd.h>

#include "base/enum_names.hpp"
#include "store/sqlite/database.hpp"

namespace wheelyard {

std::string local_actor() {
  const passwd* user = getpwuid(getuid());
  return "user " + (user != nullptr ? user->pw_name : std::to_string(getuid()));
}

void add_audit_entry(Database& database, std::string_view actor, AuditAction action,
                     std::string_view subject) {
  constexpr std::array<std::string_view, 13> kActions{
      "import",       "yank",         "unyank",  "retry",      "cancel",  "move-up", "gc",
      "token create", "token revoke", "rebuild", "gpu report", "approve", "decline"};
  database.run("INSERT INTO acts (time, actor, action, subject) VALUES (?, ?, ?, ?)", now(), actor,
               enum_name(kActions, action), subject);
}

bool audited(Yard& yard, std::string_view actor, AuditAction action, std::string_view subject,
             const std::function<bool()>& change) {
  Transaction transaction(yard.database());
  if (!change()) return false;
  add_audit_entry(yard.database(), actor, action, subject);
  transaction.commit();
  return true;
}

std::vector<AuditEntry> list_audit_entries(Yard& yard, std::int64_t limit, std::int64_t before) {
  Rows rows = yard.database().query(
      "SELECT id, time, actor, action, subject FROM acts WHERE id < ? ORDER BY id DESC LIMIT ?", before,
      limit);
  std::vector<AuditEntry> entries;
  while (rows.next())
    entries.push_back({rows.integer(0), rows.integer(1), rows.text(2), rows.text(3), rows.text(4)});
  return entries;
}

}  // namespace wheelyard
