#include <gtest/gtest.h>

#include "store/records/attempts.hpp"
#include "store/records/checks.hpp"
#include "store/sqlite/schema.hpp"
#include "tests/support/yards.hpp"

namespace wheelyard {
namespace {

TEST(Format2, TakesOriginsNotesChecksAndObstaclesFromFormat1) {
  const TempDir folder;
  {
    Database first(folder.path());
    migrate(first, migrations().first(1));
    first.run_script(R"(
      INSERT INTO wheels VALUES (1, 'demo-1.0-1-cp310-abi3-linux_x86_64.whl', '', 0, '', '', '[]', 0, NULL, NULL, NULL);
      WITH given (python, evidence, notes, spec_key) AS (VALUES
        ('cp310', 'unverified', '[]', ''),
        ('cp311', 'imported', '["it was loaded under qemu"]', ''),
        ('cp312', 'tested', '["a \"note\"","it is the build of x, since y"]', 'key'),
        ('cp313', 'gpu-tested', '[]', 'key'))
      INSERT INTO fits SELECT 1, 'demo/1/2.6+cu124/' || python || '/x86_64', 'demo/1.0/2.6.0+cu124/' || python || '/x86_64',
        1, evidence, notes, spec_key, '', 0 FROM given;
      INSERT INTO attempts (cell_key, cell, revision, spec_key, test_key, outcome, step, started, spec, repairs) VALUES
        ('a', 'a/1/2.6.0+cu124/cp312/x86_64', 0, '', '', 'blocked', 'fetch', 0, '', '["jobs=1","memory-per-job>512"]'),
        ('b', 'b/1/2.6.0+cu124/cp312/x86_64', 0, '', '', 'blocked', '', 0, '', '[]');)");
  }

  Yard yard(folder.path());
  const auto index = load_wheel_index(yard);
  Strings found;
  for (const CellWheel& each : index->cell_wheels()) {
    Strings words{to_string(each.origin)};
    const Verdict verdict{load_checks(yard, each)};
    for (const Check& check : verdict.checks) words.push_back(check.name);
    EXPECT_EQ(verdict.evidence(), each.evidence);
    EXPECT_FALSE(each.key.torch);
    found.push_back(join(words, " "));
  }
  EXPECT_EQ(found, (Strings{"imported", "imported load", "built load test", "built load gpu_test"}));
  EXPECT_EQ(index->served(demo_cell())->notes, Strings{"a \"note\""});
  EXPECT_EQ(index->served(demo_cell())->build_notes, Strings{"it is the build of x, since y"});
  EXPECT_TRUE(find_attempt(yard, 1)->may_pass);
  EXPECT_FALSE(find_attempt(yard, 2)->may_pass);
  EXPECT_EQ(find_attempt(yard, 1)->workarounds, (Workarounds{.jobs = 1, .killed_at_mb = 512}));
}

}  // namespace

}  // namespace wheelyard
