#include "resolver/index/promises.hpp"

#include <random>

#include <gtest/gtest.h>

#include "tests/support/stock.hpp"

namespace wheelyard {
namespace {

const Flavour kFlavour = Flavour::parse("2.6.0+cu124").value();
const std::string kFacts =
    R"("cpu":"x86_64","implementation":{"name":"CPython"},"python":"3.12.3","system":{"name":"Linux"}})";

Snapshot snapshot_of(const Stock& stock, const std::string& releases) {
  const Pins pins{{recent_releases_pin(PackageName::parse("demo").value()), releases}};
  return {.plan = std::make_shared<Plan>(stock.plan.matrix(), pins),
          .index = std::make_shared<WheelIndex>(stock.index()),
          .is_scheduled = true};
}

// The versions, with a `!` after each that only an exact pin takes.
std::string promised(const Snapshot& snapshot) {
  Strings versions;
  for (const Promise& promise : list_promises({kFlavour}, {12}, Arch::x86_64, snapshot, std::nullopt))
    versions.push_back(promise.cell.version.str() + (promise.caution.empty() ? "" : "!"));
  return join(versions, " ");
}

TEST(Promises, TakeNoInstallerAwayFromWhatIsBuiltOrListed) {
  Stock open("on_demand: true\npackages: [{name: demo}]\n");
  EXPECT_EQ(promised(snapshot_of(open, "3.0 2.0 1.0")), "1.0 2.0 3.0");
  open.add("demo/2.0/2.6.0+cu124/cp312/x86_64");
  EXPECT_EQ(promised(snapshot_of(open, "3.0 2.0 1.0")), "1.0 3.0!");

  Stock listed(
      "axes: {torch: [2.6], python: [3.12]}\non_demand: true\npackages: [{name: demo, versions: [2.0]}]\n");
  listed.add("demo/1.0/2.6.0+cu124/cp312/x86_64");
  Snapshot snapshot = snapshot_of(listed, "3.0 2.0 1.0");
  EXPECT_EQ(promised(snapshot), "2.0 3.0!");

  const Spec spec =
      std::get<Spec>(snapshot.plan->spec_for(*Cell::parse("demo/2.0/2.6.0+cu124/cp312/x86_64")));
  WorkRecord work;
  work.last_attempts[spec.cell] = {{.outcome = Outcome::failed}, 1, spec.cell, spec.key()};
  snapshot.work = std::make_shared<WorkRecord>(work);
  EXPECT_EQ(promised(snapshot), "2.0! 3.0!");
}

TEST(Promises, AreOnlyForWhatARequestWouldBuild) {
  Stock closed("axes: {torch: [2.6], python: [3.12]}\npackages: [{name: demo, versions: [2.0]}]\n");
  Snapshot snapshot = snapshot_of(closed, "3.0 2.0");
  EXPECT_EQ(promised(snapshot), "2.0");
  EXPECT_TRUE(list_promises({kFlavour}, {11}, Arch::x86_64, snapshot, std::nullopt).empty());
  snapshot.is_scheduled = false;
  EXPECT_EQ(promised(snapshot), "");
  closed.add("demo/2.0/2.6.0+cu124/cp312/x86_64").yanked = "";
  EXPECT_EQ(promised(snapshot_of(closed, "")), "");
}

TEST(Promises, KeepThePageOfAllPackagesSmall) {
  Strings releases;
  for (int major = 50; major > 0; --major) releases.push_back(std::to_string(major));
  const Snapshot snapshot =
      snapshot_of(Stock("on_demand: true\npackages: [{name: demo}]\n"), join(releases, " "));
  EXPECT_EQ(promised(snapshot), "41 42 43 44 45 46 47 48 49 50");
  EXPECT_EQ(list_promises({kFlavour}, {12}, Arch::x86_64, snapshot, PackageName::parse("demo")).size(), 50U);
}

TEST(Promises, HaveNamesThatGiveTheirCellsBack) {
  for (const char* id :
       {"a-b/1.0+lab.f1/2.6.0+cu124/cp313t/aarch64", "demo/2.0rc1/2.6.0+cu124/cp39/x86_64"}) {
    const Cell cell = Cell::parse(id).value();
    EXPECT_EQ(Promise::cell_of(kFlavour, Promise{cell}.file().name), cell);
    EXPECT_FALSE(Promise::cell_of(*Flavour::parse("2.6.0+cu118"), Promise{cell}.file().name));
  }
}

TEST(Asker, IsReadFromPipAndUvAlone) {
  const Asker pip = read_asker("pip/26.3.1 {" + kFacts).value();
  EXPECT_EQ(pip.python.str(), "cp312");
  EXPECT_FALSE(pip.is_locking);
  const std::string uv = R"(uv/0.13.15 {"installer":{"subcommand":["pip","compile"]},)" + kFacts;
  EXPECT_TRUE(read_asker(uv).value().is_locking);
  EXPECT_FALSE(read_asker("poetry/2.3 {" + kFacts));
  EXPECT_FALSE(read_asker(replace_all(uv, "Linux", "Darwin")));
  std::mt19937 random(16);
  for (int round = 0; round < 2000; ++round) {
    std::string text = uv;
    text.replace(random() % text.size(), random() % 12, 1, "{}[]\",:1x"[random() % 9]);
    EXPECT_NO_THROW(read_asker(text)) << text;
  }
}

}  // namespace
}  // namespace wheelyard
