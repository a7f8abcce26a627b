// Opening a yard, its locks and its transactions.
#include <thread>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "store/records/pins.hpp"
#include "store/sqlite/schema.hpp"
#include "tests/support/yards.hpp"

namespace wheelyard {
namespace {

std::map<std::string, std::string> files_in(const Path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    files[entry.path().filename()] = read_file(entry.path(), 1 << 30);
  }
  return files;
}

// The error of opening it, having checked that no file was touched.
std::string refusal_of(const Path& folder) {
  const auto before = files_in(folder);
  std::string sentence = "it opened";
  try {
    const Yard yard(folder);
  } catch (const Error& error) {
    sentence = error.sentence();
  }
  EXPECT_TRUE(files_in(folder) == before);
  return sentence;
}

TEST(Yard, IsMadeWithItsLayoutAndKeepsItsId) {
  const TempDir temp;
  EXPECT_FALSE(Yard::exists(temp / "a/b"));
  Yard yard(temp / "a/b");
  EXPECT_TRUE(Yard::exists(temp / "a/b"));
  EXPECT_EQ(Yard(temp / "a/b/").id(), yard.id());
  EXPECT_NE(Yard(temp / "other").id(), yard.id());

  const auto pragma = [&](const std::string& name) {
    return yard.database().integer("SELECT * FROM pragma_" + name);
  };
  EXPECT_EQ(pragma("page_size"), 65536);
  EXPECT_EQ(pragma("auto_vacuum"), 2);
  EXPECT_EQ(pragma("user_version"), std::ssize(migrations()));
  EXPECT_EQ(pragma("synchronous"), 2);
  EXPECT_EQ(pragma("foreign_keys"), 1);
  EXPECT_TRUE(std::filesystem::exists(temp / "a/b/yard.db-wal"));
}

TEST(Yard, ManyCanMakeItAtOnce) {
  for (int round = 0; round < 5; ++round) {
    const TempDir temp;
    Strings ids(6);
    {
      std::vector<std::jthread> threads;
      for (std::string& id : ids) threads.emplace_back([&] { id = Yard(temp / "yard").id(); });
    }
    EXPECT_EQ(ids, Strings(ids.size(), Yard(temp / "yard").id()));
  }
}

TEST(Yard, RefusesWhatIsNotItsOwnAndTouchesNothing) {
  const TempDir garbage, foreign, newer, cut;
  write_file(garbage / "yard.db", std::string(5000, 'x'));
  EXPECT_TRUE(contains(refusal_of(garbage.path()), "is damaged"));

  Database(foreign.path()).run_script("CREATE TABLE theirs (a)");
  EXPECT_TRUE(contains(refusal_of(foreign.path()), "not a yard"));

  Yard(newer.path()).database().run_script("PRAGMA user_version = 99");
  EXPECT_TRUE(contains(refusal_of(newer.path()), "is in format 99"));

  std::ignore = Yard(cut.path()).id();
  std::filesystem::resize_file(cut / "yard.db", 3 * 65536);
  EXPECT_TRUE(contains(refusal_of(cut.path()), "is damaged"));

  EXPECT_THROW(Yard(garbage / "yard.db"), InputError);
}

TEST(Yard, MigratesInOrderAndWhollyOrNotAtAll) {
  const TempDir temp;
  Yard yard(temp.path());
  save_pins(yard, {{"a", "1"}});
  Database& database = yard.database();
  Strings steps(migrations().begin(), migrations().end());
  steps.push_back("CREATE TABLE later (name TEXT)");
  steps.push_back("INSERT INTO nowhere VALUES (1)");
  EXPECT_THROW(migrate(database, steps), Error);
  EXPECT_EQ(database.integer("SELECT count(*) FROM sqlite_schema WHERE name = 'later'"), 0);

  steps.back() = "INSERT INTO later SELECT name FROM pins";
  migrate(database, steps);
  migrate(database, steps);
  EXPECT_EQ(database.integer("SELECT count(*) FROM later"), 1);
  EXPECT_EQ(database.integer("SELECT * FROM pragma_user_version"), std::ssize(steps));
}

TEST(Yard, ACopyOpensAsAYard) {
  const TempDir temp, copy;
  Yard yard(temp.path());
  const Wheel wheel = publish_wheel(yard, new_wheel(temp.path(), 1, "bytes"));
  yard.database().run_script(fmt::format("VACUUM INTO '{}'", (copy / "yard.db").string()).c_str());

  Yard restored(copy.path());
  copy_wheel(restored, wheel.id, copy / "out");
  EXPECT_EQ(read_file(copy / "out", 100), "bytes");
  EXPECT_TRUE(std::filesystem::exists(copy / "yard.db-wal"));
}

TEST(Yard, RevisionsShowAnothersWriteAtOnce) {
  const TempDir temp;
  Yard reader(temp.path()), writer(temp.path());
  const std::int64_t index = reader.index_revision();
  for (int i = 0; i < 20; ++i) {
    const std::int64_t work = reader.work_revision();
    save_pins(writer, {{"pin", std::to_string(i)}});
    EXPECT_GT(reader.work_revision(), work);
  }
  const std::int64_t work = reader.work_revision();
  save_pins(writer, {{"pin", "19"}});
  EXPECT_EQ(reader.index_revision(), index);
  publish_wheel(writer, new_wheel(temp.path(), 1, "bytes"));
  EXPECT_GT(reader.index_revision(), index);
  EXPECT_EQ(reader.work_revision(), work);
}

TEST(Yard, RevisionsSurviveAWriterThatDiesWithTheLock) {
  const TempDir temp;
  Yard yard(temp.path());
  const std::int64_t before = yard.work_revision();
  {
    WriteLock abandoned(temp.path());
    abandoned.lock();
    EXPECT_EQ(yard.work_revision(), before);
    Database(temp.path()).run_script("UPDATE yard SET work_revision = work_revision + 1");
  }
  EXPECT_EQ(yard.work_revision(), before + 1);
  save_pins(yard, {{"a", "1"}});
  EXPECT_EQ(yard.work_revision(), before + 2);
  EXPECT_TRUE(WriteLock(temp.path()).quiet_count());
}

TEST(Yard, AThreadsConnectionEndsWithIt) {
  const TempDir temp;
  Yard yard(temp.path());
  const auto use_from_a_thread = [&] { std::jthread([&] { save_pins(yard, {{"a", "1"}}); }); };
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  use_from_a_thread();
  const auto before = open_files();
  for (int i = 0; i < 20; ++i) use_from_a_thread();
  EXPECT_EQ(open_files(), before);
}

TEST(Transaction, HoldsTheWriteLockAndRollsBack) {
  const TempDir temp;
  Yard yard(temp.path());
  constexpr std::string_view kInsert = "INSERT INTO pins VALUES ('a', 'b')";
  EXPECT_THROW(yard.database().run(kInsert), std::logic_error);
  {
    const Transaction transaction(yard.database());
    yard.database().run(kInsert);
    EXPECT_TRUE(FileLock::is_held(temp / "write.lock"));
  }
  EXPECT_FALSE(FileLock::is_held(temp / "write.lock"));
  EXPECT_TRUE(load_pins(yard).empty());
}

TEST(FileLock, ExcludesByByteAndCanBeLookedAt) {
  const TempDir temp;
  EXPECT_FALSE(FileLock::is_held(temp / "lock"));
  EXPECT_FALSE(std::filesystem::exists(temp / "lock"));
  FileLock second(temp / "lock");
  {
    FileLock first(temp / "lock");
    first.lock();
    EXPECT_TRUE(FileLock::is_held(temp / "lock"));
    EXPECT_FALSE(second.try_lock());
    EXPECT_TRUE(FileLock(temp / "lock", 1).try_lock());
  }
  EXPECT_TRUE(second.try_lock());
}

}  // namespace
}  // namespace wheelyard
