#include "store/records/audit.hpp"

#include <gtest/gtest.h>

#include "service/cell_actions.hpp"
#include "service/import.hpp"
#include "service/yank.hpp"
#include "store/records/queue.hpp"
#include "store/records/snapshot.hpp"
#include "store/sqlite/database.hpp"
#include "tests/support/yards.hpp"

namespace wheelyard {
namespace {

struct UseCases : testing::Test {
  TempDir temp;
  Yard yard{temp.path()};
  const std::shared_ptr<const Plan> plan = std::make_shared<Plan>(
      parse_matrix(
          "axes: {torch: 2.6.0, python: 3.12, arch: x86_64}\npackages: [{name: demo, versions: [1.0, 2.0]}]",
          "m"),
      Pins());
  const Cell cell = demo_cell();
  const Wheel wheel = publish_wheel(yard, new_wheel(temp.path(), 1, "bytes", demo_cell("2.0")));

  Snapshot snapshot() { return take_snapshot(yard, plan); }
  Strings actions() {
    Strings all;
    for (const AuditEntry& entry : list_audit_entries(yard, 100)) all.insert(all.begin(), entry.action);
    return all;
  }
};

TEST_F(UseCases, AreAuditedOnlyWhenTheyChangeSomething) {
  EXPECT_EQ(cancel_cell(yard, snapshot(), cell, "me")->kind, Refusal::Kind::conflict);
  EXPECT_EQ(retry_cell(yard, snapshot(), demo_cell("3"), "me")->kind, Refusal::Kind::unlisted);
  EXPECT_FALSE(retry_cell(yard, snapshot(), cell, "me"));
  EXPECT_TRUE(retry_cell(yard, snapshot(), cell, "me"));
  EXPECT_FALSE(move_cell_up(yard, snapshot(), cell, "me"));
  EXPECT_FALSE(cancel_cell(yard, snapshot(), cell, "me"));
  EXPECT_TRUE(yank_wheel(yard, wheel, "slow", "me"));
  EXPECT_FALSE(yank_wheel(yard, wheel, "slow", "me"));
  EXPECT_TRUE(yank_wheel(yard, wheel, std::nullopt, "me"));
  EXPECT_EQ(actions(), (Strings{"retry", "move-up", "cancel", "yank", "unyank"}));
}

TEST_F(UseCases, ChangeNothingIfTheirAuditEntryCannotBeWritten) {
  enqueue(yard, {{demo_cell("2.0")}});
  yard.database().run_script(
      "CREATE TRIGGER refuse BEFORE INSERT ON acts BEGIN SELECT raise(ABORT, 'no'); END");
  CellWheel verified = *snapshot().index->served(demo_cell("2.0"));
  verified.evidence = Evidence::loaded;

  EXPECT_THROW(retry_cell(yard, snapshot(), cell, "me"), Error);
  EXPECT_THROW(move_cell_up(yard, snapshot(), demo_cell("2.0"), "me"), Error);
  EXPECT_THROW(cancel_cell(yard, snapshot(), demo_cell("2.0"), "me"), Error);
  EXPECT_THROW(yank_wheel(yard, wheel, "", "me"), Error);
  EXPECT_THROW(update_import(yard, {verified}, "me"), Error);

  const Snapshot after = snapshot();
  ASSERT_EQ(after.work->queue.size(), 1);
  EXPECT_EQ(after.work->queue[0].priority, Priority::background);
  EXPECT_TRUE(after.work->last_attempts.empty());
  EXPECT_EQ(after.index->served(demo_cell("2.0"))->evidence, Evidence::unverified);
}

}  // namespace

}  // namespace wheelyard
