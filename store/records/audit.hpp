// The log of administrative acts. Nothing is ever taken out of it.
#pragma once

#include <functional>

#include "base/clock.hpp"
#include "store/yard.hpp"

namespace wheelyard {

enum class AuditAction {
  import,
  yank,
  unyank,
  retry,
  cancel,
  move_up,
  gc,
  token_create,
  token_revoke,
  rebuild,
  gpu_report,
  approve,
  decline
};

struct AuditEntry {
  std::int64_t id = 0;
  UnixTime time = 0;
  std::string actor;    // "token NAME" for a request, "user NAME" for a command
  std::string action;   // the command's name: "yank", "retry", "token create"
  std::string subject;  // what it was done to: a cell, a wheel, a token
};

// The actor of a command: whoever runs this process. A request's is `request.caller.actor()`.
std::string local_actor();

// Makes a change and records it, in one transaction, so that neither can outlive a crash without the other.
// `change` calls this folder's writing functions, and returns whether there was anything to change.
bool audited(Yard& yard, std::string_view actor, AuditAction action, std::string_view subject,
             const std::function<bool()>& change);
// For use within the store, inside a Transaction.
void add_audit_entry(Database& database, std::string_view actor, AuditAction action,
                     std::string_view subject);

// Newest first, and only those before the given id.
std::vector<AuditEntry> list_audit_entries(Yard& yard, std::int64_t limit, std::int64_t before = INT64_MAX);

}  // namespace wheelyard
