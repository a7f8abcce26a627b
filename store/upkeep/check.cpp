#include "store/upkeep/check.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "store/records/chunks.hpp"
#include "store/records/wheel_rows.hpp"
#include "store/records/work_rows.hpp"
#include "store/sqlite/schema.hpp"
#include "store/sqlite/write_lock.hpp"

namespace wheelyard {
namespace {

constexpr const char* kDatabase = "the database";

// Each selects a subject and a detail for whatever breaks a rule.
constexpr const char* kRules[] = {
    "SELECT 'the database', integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'",
    "SELECT DISTINCT 'the database', 'a row of ' || \"table\" || ' refers to a missing one of ' || parent "
    "FROM pragma_foreign_key_check",
    "SELECT DISTINCT 'the database', 'it has chunks of wheel ' || wheel || ', and no such wheel' FROM chunks "
    "WHERE wheel NOT IN (SELECT id FROM wheels UNION ALL SELECT wheel FROM unpublished)",
    "SELECT filename, 'it is also recorded as unpublished' FROM wheels "
    "WHERE id IN (SELECT wheel FROM unpublished)",
    "SELECT filename, 'it fits no cell' FROM wheels WHERE id NOT IN (SELECT wheel FROM fits)",

    "SELECT 'attempt ' || attempt, 'its log has a gap' FROM log_parts GROUP BY attempt "
    "HAVING sum(length(bytes)) != max(start + length(bytes))",
};

constexpr const char* kStrayChecks =
    "SELECT DISTINCT filename, 'it has checks for a cell that it does not fit' FROM checks "
    "JOIN wheels ON id = wheel WHERE (wheel, cell_key) NOT IN (SELECT wheel, cell_key FROM fits)";

// Each selects a subject, what is hashed, its bytes and their recorded SHA-256.
constexpr const char* kHashed[] = {
    "SELECT filename, 'METADATA', bytes, metadata_sha256 FROM wheels LEFT JOIN wheel_metadata ON wheel = id",
    "SELECT filename, 'provenance', predicate, provenance.sha256 FROM wheels JOIN provenance ON wheel = id",
    "SELECT 'attempt ' || id, 'spec', spec, spec_key FROM attempts",
};

class Checker {
 public:
  explicit Checker(Database& database) : database_(database) {}

  CheckReport run() {
    for (const char* rule : kRules) examine(kDatabase, [&] { apply(rule); });
    for (const char* hashed : kHashed) examine(kDatabase, [&] { compare_hashes(hashed); });
    examine(kDatabase, [&] { read_records(); });
    examine(kDatabase, [&] { hash_wheels(); });
    return report_;
  }

 private:
  // What cannot be read is damage too, and does not end the check.
  void examine(const std::string& subject, const std::function<void()>& work) {
    try {
      work();
    } catch (const YardBusy&) {
      throw;
    } catch (const Error& error) {
      const auto is_same = [&](const Damage& known) {
        return known.subject == subject && known.detail == error.what();
      };
      if (std::ranges::none_of(report_.damage, is_same)) report_.damage.push_back({subject, error.what()});
    }
  }

  void apply(const char* rule) {
    for (Rows rows = database_.query(rule); rows.next();) {
      report_.damage.push_back({rows.text(0), replace_all(rows.view(1), "\n", " ")});
    }
  }

  void compare_hashes(const char* query) {
    for (Rows rows = database_.query(query); rows.next();) {
      if (sha256_hex(rows.view(2)) == rows.view(3)) continue;
      report_.damage.push_back({rows.text(0), fmt::format("its {} has changed", rows.view(1))});
    }
  }

  void read_records() {
    const ReadTransaction snapshot(database_);
    report_.attempts = database_.integer("SELECT count(*) FROM attempts");
    report_.unpublished = std::ssize(unpublished_wheels(database_));
    // A backup is not migrated for a check, and only the newest format's records can be decoded.
    if (checked_format(database_) < migrations().size()) return;
    apply(kStrayChecks);
    read_cell_wheels(database_);
    read_queue(database_);
    WorkRecord work;
    read_attempts_since(database_, -1, work);
  }

  void hash_wheels() {
    for (const Wheel& wheel : read_wheels(database_)) {
      examine(wheel.name.str(), [&] { hash(wheel); });
    }
  }

  void hash(const Wheel& wheel) {
    const Digest found = digest_chunks(database_, wheel.id);
    if (database_.integer("SELECT count(*) FROM wheels WHERE id = ?", wheel.id) == 0) return;  // collected
    ++report_.wheels;
    report_.bytes += found.size;
    if (found.size != wheel.size) {
      throw Error(fmt::format("it has {} bytes, and was published with {}", found.size, wheel.size));
    }
    if (found.sha256 != wheel.sha256) throw Error("its bytes have changed");
  }

  Database& database_;
  CheckReport report_;
};

}  // namespace

CheckReport check_yard(Yard& yard) {
  return Checker(yard.database()).run();
}

CheckReport check_backup(const Path& file) {
  Database database(BackupFile{file});
  const size_t format = checked_format(database);
  if (format == 0) throw Error(file.string() + " is empty", "name a file that `wheelyard backup` made");

  return Checker(database).run();
}

}  // namespace wheelyard
