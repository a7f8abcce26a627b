#include "store/records/attempts.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "core/documents/attempt_json.hpp"
#include "store/records/columns.hpp"
#include "store/records/work_rows.hpp"

namespace wheelyard {
namespace {

template <typename... Arguments>
Rows select_attempts(Database& database, std::string_view condition, const Arguments&... arguments) {
  constexpr std::string_view kSelect =
      "SELECT id, cell, spec_key, test_key, outcome, step, files_done, files_total, started, finished, "
      "reason, diagnosis, steps, toolchain, repairs, shortcuts, torch_key, recipe_key, may_pass, needs, "
      "shards "
      "FROM attempts WHERE ";
  return database.query(std::string(kSelect).append(condition), arguments...);
}

Attempt read_attempt(const Rows& row) {
  Attempt attempt;
  attempt.id = row.integer(0);
  attempt.cell = decode(Cell::parse, row.view(1));
  attempt.key = {row.text(2), row.optional_text(16), row.text(3), row.optional_text(17)};
  attempt.outcome = decode(parse_outcome, row.view(4));
  attempt.progress = {parse_stage(row.view(5)), static_cast<int>(row.integer(6)),
                      static_cast<int>(row.integer(7))};
  attempt.started = row.integer(8);
  attempt.finished = row.integer(9);
  attempt.reason = row.text(10);
  if (!row.is_null(11)) attempt.diagnosis = decode_stored_diagnosis(row.view(11));
  attempt.costs = decode_stored_costs(row.view(12));
  attempt.toolchain = decode_map(row.view(13));
  attempt.workarounds = Workarounds::from_ids(decode_strings(row.view(14)));
  attempt.shortcuts = decode_counts(row.view(15));
  attempt.may_pass = row.integer(18) != 0;
  if (!row.is_null(19)) attempt.needs = decode(Cell::parse, row.view(19));
  attempt.shards = decode_stored_shards(row.view(20));
  return attempt;
}

std::vector<Attempt> read_attempts(Rows rows) {
  std::vector<Attempt> attempts;
  while (rows.next()) attempts.push_back(read_attempt(rows));
  return attempts;
}

}  // namespace

Attempt insert_attempt(Database& database, const Spec& spec) {
  Attempt attempt{{}, 0, spec.cell, spec.key(), now()};
  const BuildKey& key = attempt.key;
  attempt.id = database.integer(
      "INSERT INTO attempts (cell_key, cell, revision, spec_key, torch_key, test_key, recipe_key, outcome, "
      "started, spec, on_demand) VALUES (?1, ?, ?, ?, ?, ?, ?, 'running', ?, ?, "
      "EXISTS (SELECT 1 FROM queue WHERE cell_key = ?1 AND on_demand) OR "
      "EXISTS (SELECT 1 FROM attempts WHERE cell_key = ?1 AND on_demand)) RETURNING id",
      cell_key(spec.cell), spec.cell.str(), note_work_change(database), key.spec, key.torch, key.tests,
      key.recipe, attempt.started, spec.canonical());
  return attempt;
}

void update_attempt(Database& database, const Attempt& attempt) {
  std::optional<UnixTime> finished;
  if (attempt.outcome != Outcome::running) finished = attempt.finished != 0 ? attempt.finished : now();
  const auto& [stage, files_done, files_total] = attempt.progress;
  const std::int64_t changed = database.run(
      "UPDATE attempts SET revision = ?, outcome = ?, step = ?, files_done = ?, files_total = ?, "
      "finished = ?, reason = ?, may_pass = ?, diagnosis = ?, steps = ?, toolchain = ?, repairs = ?, "
      "shortcuts = ?, needs = ? WHERE id = ?",
      note_work_change(database), to_string(attempt.outcome), stage ? to_string(*stage) : "", files_done,
      files_total, finished, attempt.reason, attempt.may_pass ? 1 : 0,
      attempt.diagnosis ? std::optional(encode_diagnosis(*attempt.diagnosis)) : std::nullopt,
      encode_costs(attempt.costs), encode(attempt.toolchain), encode(attempt.workarounds.ids()),
      encode(attempt.shortcuts), attempt.needs ? std::optional(attempt.needs->str()) : std::nullopt,
      attempt.id);
  if (changed == 0) throw Error(fmt::format("the yard has no attempt {}", attempt.id));
  if (finished) add_file_costs(database, attempt.cell, attempt.files);
  if (finished && !attempt.shards.empty()) drop_open_shards(database, attempt.id);
  if (finished && attempt.outcome != Outcome::interrupted) remove_from_queue(database, attempt.cell);
}

void read_attempts_since(Database& database, std::int64_t revision, WorkRecord& into) {
  Rows rows = select_attempts(database,
                              "revision > ? AND (outcome = 'succeeded' OR id = (SELECT max(id) FROM attempts "
                              "AS other WHERE other.cell_key = attempts.cell_key))",
                              revision);
  while (rows.next()) into.add(read_attempt(rows));
}

Attempt start_attempt(Yard& yard, const Spec& spec) {
  Transaction transaction(yard.database());
  Attempt attempt = insert_attempt(yard.database(), spec);
  transaction.commit();
  return attempt;
}

void save_attempt(Yard& yard, const Attempt& attempt) {
  Transaction transaction(yard.database());
  update_attempt(yard.database(), attempt);
  transaction.commit();
}

void interrupt_running_attempts(Yard& yard) {
  Database& database = yard.database();
  Transaction transaction(database);
  for (Attempt& attempt : read_attempts(select_attempts(
           database,
           "outcome = 'running' AND NOT EXISTS (SELECT * FROM job_cells WHERE attempt = attempts.id)"))) {
    const bool cancelled =
        database.integer("SELECT cancel_requested FROM attempts WHERE id = ?", attempt.id) != 0;
    attempt.outcome = cancelled ? Outcome::cancelled : Outcome::interrupted;
    attempt.reason = cancelled ? "cancelled while it ran" : kAbandoned;
    update_attempt(database, attempt);
  }
  transaction.commit();
}

void forget_attempts(Yard& yard, const Attempt& last) {
  Database& database = yard.database();
  Transaction transaction(database);
  constexpr std::string_view kItsOwn =
      "SELECT id FROM attempts WHERE cell_key = ?1 AND id <= ?2 AND outcome != 'succeeded'";
  database.run(fmt::format("DELETE FROM log_parts WHERE attempt IN ({})", kItsOwn), cell_key(last.cell),
               last.id);
  database.run(fmt::format("DELETE FROM attempts WHERE id IN ({})", kItsOwn), cell_key(last.cell), last.id);
  note_deletion(database);
  transaction.commit();
}

std::optional<Attempt> find_attempt(Yard& yard, AttemptId id) {
  Rows row = select_attempts(yard.database(), "id = ?", id);
  return row.next() ? std::optional(read_attempt(row)) : std::nullopt;
}

std::vector<Attempt> list_attempts(Yard& yard, const std::optional<Cell>& cell, int limit,
                                   std::optional<AttemptId> before) {
  Database& database = yard.database();
  const AttemptId end = before.value_or(INT64_MAX);
  if (!cell) return read_attempts(select_attempts(database, "id < ? ORDER BY id DESC LIMIT ?", end, limit));
  return read_attempts(select_attempts(database, "cell_key = ? AND id < ? ORDER BY id DESC LIMIT ?",
                                       cell_key(*cell), end, limit));
}

Workarounds remembered_workarounds(Yard& yard, const Cell& cell) {
  // Beside max(), SQLite takes the other columns from the row that has the maximum.
  Rows rows = yard.database().query(
      "SELECT cell, repairs, max(id) FROM attempts "
      "WHERE cell_key > ?1 AND cell_key < ?1 || '~' AND outcome = 'succeeded' GROUP BY cell_key ORDER BY 3",
      cell_key_prefix(cell.package, cell.version));
  Strings ids;
  while (rows.next()) {
    if (decode(Cell::parse, rows.view(0)).flavour == cell.flavour) append(ids, decode_strings(rows.view(1)));
  }
  return Workarounds::from_ids(ids);
}

}  // namespace wheelyard
