#include "store/records/additions.hpp"

#include <algorithm>
#include <array>

#include "base/enum_names.hpp"
#include "store/records/audit.hpp"
#include "store/records/columns.hpp"
#include "store/records/work_rows.hpp"

namespace wheelyard {
namespace {

constexpr std::array<std::string_view, 4> kStates{"waiting", "allowed", "approved", "declined"};

template <typename... Arguments>
std::vector<Addition> select_additions(Database& database, const std::string& rest,
                                       const Arguments&... arguments) {
  Rows rows = database.query("SELECT id, spec, state, wanted, count, last_asked FROM additions " + rest,
                             arguments...);
  std::vector<Addition> additions;
  while (rows.next()) {
    const auto state = parse_enum<Addition::State>(kStates, rows.view(2)).value_or(Addition::State::waiting);
    additions.push_back({rows.integer(0), rows.text(1), state, decode_strings(rows.view(3)), rows.integer(4),
                         rows.integer(5)});
  }
  return additions;
}

Addition with_request(Addition addition, Addition::State state, const std::string& wanted) {
  constexpr size_t kMostWanted = 8;
  if (addition.state < Addition::State::approved) addition.state = state;
  if (addition.wanted.size() < kMostWanted && std::ranges::count(addition.wanted, wanted) == 0)
    addition.wanted.push_back(wanted);
  return addition;
}

}  // namespace

std::string to_string(Addition::State state) {
  return enum_name(kStates, state);
}

Addition::State record_addition(Yard& yard, const std::string& spec, Addition::State state,
                                const std::string& wanted) {
  Database& database = yard.database();
  const auto read = [&] { return select_additions(database, "WHERE spec = ?", spec); };
  // Each write empties the server's cache of answers.
  for (const Addition& last : read()) {
    const Addition next = with_request(last, state, wanted);
    if (next.state == last.state && next.wanted == last.wanted && now() < last.last_asked + 60)
      return last.state;
  }

  Transaction transaction(database);
  const std::vector<Addition> known = read();
  const Addition addition = with_request(known.empty() ? Addition() : known.front(), state, wanted);
  database.run(
      "INSERT INTO additions (spec, state, wanted, count, last_asked) VALUES (?1, ?2, ?3, 1, ?4) "
      "ON CONFLICT DO UPDATE SET state = ?2, wanted = ?3, count = count + 1, last_asked = ?4",
      spec, to_string(addition.state), encode(addition.wanted), now());
  database.run(
      "DELETE FROM additions WHERE id IN (SELECT id FROM additions WHERE state = ? AND spec != ? "
      "ORDER BY count DESC, last_asked DESC LIMIT -1 OFFSET ?)",
      to_string(state), spec, kMostAdditions - 1);
  if (known.empty()) note_work_change(database);
  transaction.commit();
  return addition.state;
}

std::vector<Addition> list_additions(Yard& yard) {
  return select_additions(yard.database(), "ORDER BY count DESC, last_asked DESC, id");
}

std::optional<Addition> decide_addition(Yard& yard, std::int64_t id, bool approves, std::string_view actor) {
  Database& database = yard.database();
  std::vector<Addition> found = select_additions(database, "WHERE id = ?", id);
  if (found.empty()) return std::nullopt;
  Addition& addition = found.front();
  addition.state = approves ? Addition::State::approved : Addition::State::declined;
  audited(yard, actor, approves ? AuditAction::approve : AuditAction::decline, addition.spec, [&] {
    note_work_change(database);
    return database.run("UPDATE additions SET state = ?1 WHERE id = ?2 AND state != ?1",
                        to_string(addition.state), id) > 0;
  });
  return addition;
}

void forget_wanted(Yard& yard, std::int64_t id, const std::string& wanted) {
  Transaction transaction(yard.database());
  yard.database().run(
      "UPDATE additions SET wanted = (SELECT json_group_array(value) FROM json_each(wanted) WHERE value != "
      "?) WHERE id = ?",
      wanted, id);
  transaction.commit();
}

}  // namespace wheelyard
