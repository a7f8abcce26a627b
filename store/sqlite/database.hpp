// The wrapper around SQLite. A full disk or a failed write throws Fault; a damaged file throws Error.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "store/sqlite/write_lock.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace wheelyard {

class Database;

// An argument that is bound as a BLOB, not as text.
struct Bytes {
  std::string_view view;
};

// The rows of one query. They hold a read transaction until the last is read or this object ends.
class Rows {
 public:
  ~Rows();
  Rows(Rows&& other) noexcept;

  bool next();

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::string_view view(int column) const;  // text or bytes, until `next`
  std::string text(int column) const { return std::string(view(column)); }
  std::optional<std::string> optional_text(int column) const {
    return is_null(column) ? std::nullopt : std::optional(text(column));
  }

 private:
  friend class Database;
  Rows(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}

  void bind(int index, std::int64_t value);
  void bind(int index, std::string_view text);
  void bind(int index, Bytes bytes);
  template <typename Value>
  void bind(int index, const std::optional<Value>& value) {
    if (value) bind(index, *value);
  }

  Database& database_;
  sqlite3_stmt* statement_;
};

// A yard's file under any name, to be copied to. It keeps the journal mode that it has: a new one has no WAL,
// so that it is one file and can be on any file system.
struct BackupFile {
  Path path;
};

// One connection to DATA/yard.db, for one thread at a time. Opening it reads and writes nothing.
class Database {
 public:
  explicit Database(const Path& folder);
  explicit Database(const BackupFile& file);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  static Path file_in(const Path& folder) { return folder / "yard.db"; }
  const Path& file() const { return file_; }
  bool is_backup() const { return is_backup_; }
  // Makes another yard readable as `source`, and stops enforcing foreign keys: tables are copied one by one.
  void attach_source(const Path& file);

  // Statements are prepared once. One that writes throws std::logic_error outside a Transaction.
  template <typename... Arguments>
  Rows query(std::string_view sql, const Arguments&... arguments) {
    Rows rows(*this, prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, arguments), ...);
    return rows;
  }

  // Returns how many rows it changed.
  template <typename... Arguments>
  std::int64_t run(std::string_view sql, const Arguments&... arguments) {
    for (Rows rows = query(sql, arguments...); rows.next();) {
    }
    return changes();
  }

  // The first column of the last row, or 0.
  template <typename... Arguments>
  std::int64_t integer(std::string_view sql, const Arguments&... arguments) {
    std::int64_t value = 0;
    for (Rows rows = query(sql, arguments...); rows.next();) value = rows.integer(0);
    return value;
  }

  // Several statements without arguments.
  void run_script(const char* sql);
  // Copies a part of a BLOB without loading the rest. Returns how much there was to copy.
  size_t read_blob(const char* table, const char* column, std::int64_t row, int offset, std::span<char> into);

  // For pragmas that write and cannot be in a transaction. A backup that no yard can open has no lock.
  std::unique_lock<WriteLock> lock_writes();
  // Folds the WAL into the file, which is when that shrinks. Gives up if a reader stays in the way.
  void empty_wal();
  // Closing the last connection folds the WAL into the file, unless this was called. That checkpoint alone
  // needs no write lock: SQLite makes it under an exclusive lock, when there is no other connection to race.
  void keep_wal_on_close();

 private:
  friend class Rows;
  friend class Transaction;
  friend class ReadTransaction;

  sqlite3_stmt* prepare(std::string_view sql);
  std::int64_t changes() const;
  void check(int result) const;
  void roll_back() noexcept;
  void checkpoint(int mode);
  void trim_wal();

  Path file_;
  bool is_backup_ = true;
  bool has_settings_ = false;
  std::optional<WriteLock> write_lock_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
  bool writing_ = false;
  int wal_pages_ = 0;
};

// A write transaction, under the write lock. It rolls back unless it is committed. Keep it short.
// One that is made within another is a part of that one, which decides for both.
class Transaction {
 public:
  explicit Transaction(Database& database);
  ~Transaction();

  // On return the changes are on the disk.
  void commit();

 private:
  Database& database_;
  std::unique_lock<WriteLock> lock_;
  bool is_open_ = false;  // and this object's to end
};

// While it lives, all queries see the yard as of one moment.
class ReadTransaction {
 public:
  explicit ReadTransaction(Database& database);
  ~ReadTransaction() { database_.roll_back(); }
  ReadTransaction(const ReadTransaction&) = delete;
  ReadTransaction& operator=(const ReadTransaction&) = delete;

 private:
  Database& database_;
};

// For a row that cannot be read back.
[[noreturn]] void throw_damaged(std::string_view what);

}  // namespace wheelyard
