// Attempts, the queue, logs, pins and misses.
#include <random>

#include <gtest/gtest.h>

#include "store/records/attempts.hpp"
#include "store/records/columns.hpp"
#include "store/records/demand.hpp"
#include "store/records/logs.hpp"
#include "store/records/pins.hpp"
#include "store/records/queue.hpp"
#include "tests/support/yards.hpp"

namespace wheelyard {
namespace {

std::string summary(const WorkRecord& work) {
  std::string text;
  for (const auto& [cell, last] : work.last_attempts) {
    text +=
        fmt::format("{} {} {} {}\n", cell.str(), last.id, to_string(last.outcome), last.progress.files_done);
  }
  for (const QueueEntry& entry : work.queue) text += entry.cell.str() + entry.waiting_on + "\n";
  return text;
}

struct Work : testing::Test {
  TempDir temp;
  Yard yard{temp.path()};

  void add(const std::string& version, Priority priority, int cost = 0) {
    enqueue(yard, {{.cell = demo_cell(version), .priority = priority, .cost = cost}});
  }
  std::string queued() {
    Strings versions;
    const auto work = load_work(yard);
    for (const QueueEntry& entry : work->queue) versions.push_back(entry.cell.version.str());
    return join(versions, " ");
  }
  Attempt end(const Cell& cell, Outcome outcome, const Strings& workarounds = {}) {
    Attempt attempt = start_attempt(yard, demo_spec(cell));
    attempt.outcome = outcome;
    attempt.workarounds = Workarounds::from_ids(workarounds);
    save_attempt(yard, attempt);
    return attempt;
  }
};

TEST(CellKey, IsEqualJustWhereCellsAre) {
  const Strings versions{"0",         "0.0",     "1",        "1.0",   "1.0.0",   "1.0.1",
                         "10",        "1.10",    "1!1",      "1!1.0", "1.0rc0",  "1rc0",
                         "1.0.post0", "1.post0", "1.0.dev0", "1+a.0", "1.0+a.0", "1+a"};
  for (const std::string& a : versions) {
    for (const std::string& b : versions) {
      EXPECT_EQ(cell_key(demo_cell(a)) == cell_key(demo_cell(b)), demo_cell(a) == demo_cell(b))
          << a << " " << b;
    }
  }
  EXPECT_EQ(cell_key(demo_cell("1.7.0")), "demo/1.7/2.6+cu124/cp312/x86_64");
}

TEST_F(Work, TheQueueHasItsOrder) {
  add("10", Priority::background, 5);
  add("9", Priority::background, 5);
  add("11", Priority::background, 1);
  add("4", Priority::command, 99);
  add("3", Priority::request, 50);
  add("2", Priority::request, 1);
  add("5", Priority::operator_choice);
  add("6", Priority::operator_choice);
  EXPECT_EQ(queued(), "6 5 3 2 4 11 9 10");

  const std::int64_t revision = yard.work_revision();
  add("3.0", Priority::request);
  add("2", Priority::background);
  EXPECT_EQ(yard.work_revision(), revision);

  add("10", Priority::request);
  add("5", Priority::operator_choice);
  dequeue(yard, {demo_cell("4.0")});
  EXPECT_EQ(queued(), "5 6 3 2 10 11 9");
}

TEST_F(Work, AReasonToWaitIsWrittenOnlyWhenItChanges) {
  add("1", Priority::background);
  set_waiting_on(yard, {{demo_cell("1"), "memory"}});
  const auto work = load_work(yard);
  EXPECT_EQ(work->queue.at(0).waiting_on, "memory");
  set_waiting_on(yard, {{demo_cell("1"), "memory"}, {demo_cell("2"), "not queued"}});
  EXPECT_EQ(load_work(yard), work);
}

TEST_F(Work, AnAttemptKeepsAllThatWasSaved) {
  Attempt saved = start_attempt(yard, demo_spec());
  saved.outcome = Outcome::failed;
  saved.progress = {Stage::compile, 3, 4};
  saved.reason = "it's \"broken\"";
  saved.diagnosis = Diagnosis{"cause", "summary", {"bad \xff byte"}, 12, "remedy"};
  saved.costs = {{Stage::compile, 1.5, 2.5, 5'000'000'000, 6, 7}};
  saved.toolchain = {{"gcc", "13"}};
  saved.workarounds = {.cxx_standard = 20};
  save_attempt(yard, saved);

  const Attempt read = find_attempt(yard, saved.id).value();
  EXPECT_EQ(
      std::tie(read.cell, read.outcome, read.progress, read.reason, read.toolchain, read.workarounds),
      std::tie(saved.cell, saved.outcome, saved.progress, saved.reason, saved.toolchain, saved.workarounds));
  EXPECT_EQ(read.key, demo_spec().key());
  EXPECT_GE(read.finished, saved.started);
  const auto& [cause, line, evidence, number, remedy] = read.diagnosis.value();
  EXPECT_EQ(std::tie(cause, line, evidence, number, remedy),
            std::tuple("cause", "summary", Strings{"bad \uFFFD byte"}, 12, "remedy"));
  const auto& [step, seconds, cpu, memory, hits, misses] = read.costs.at(0);
  EXPECT_EQ(std::tie(step, seconds, cpu, memory, hits, misses),
            std::tuple(Stage::compile, 1.5, 2.5, 5'000'000'000, 6, 7));
  EXPECT_FALSE(find_attempt(yard, saved.id + 1));
}

TEST_F(Work, OnlyAnEndTakesACellOffTheQueue) {
  for (const Outcome outcome : {Outcome::running, Outcome::interrupted, Outcome::succeeded, Outcome::failed,
                                Outcome::blocked, Outcome::cancelled}) {
    add("1", Priority::background);
    end(demo_cell("1"), outcome);
    EXPECT_EQ(queued(), outcome == Outcome::running || outcome == Outcome::interrupted ? "1" : "");
  }
}

TEST_F(Work, CancellingAndTakingOver) {
  EXPECT_FALSE(cancel(yard, demo_spec(demo_cell("1"))));
  for (const char* version : {"1", "2", "3"}) add(version, Priority::background);
  const AttemptId cancelled = start_attempt(yard, demo_spec(demo_cell("2"))).id;
  const AttemptId abandoned = start_attempt(yard, demo_spec(demo_cell("3"))).id;
  EXPECT_TRUE(cancel(yard, demo_spec(demo_cell("1"))));
  EXPECT_TRUE(cancel(yard, demo_spec(demo_cell("2"))));
  EXPECT_EQ(load_work(yard)->last_attempts.at(demo_cell("1")).outcome, Outcome::cancelled);
  EXPECT_TRUE(cancel_requested(yard, cancelled));
  EXPECT_FALSE(cancel_requested(yard, abandoned));
  EXPECT_EQ(queued(), "2 3");

  interrupt_running_attempts(yard);
  EXPECT_EQ(find_attempt(yard, cancelled)->outcome, Outcome::cancelled);
  EXPECT_EQ(find_attempt(yard, abandoned)->outcome, Outcome::interrupted);
  EXPECT_EQ(queued(), "3");
}

TEST_F(Work, AttemptsAreListedAndRepairsRemembered) {
  const AttemptId first = end(demo_cell("1"), Outcome::succeeded, {"jobs=2"}).id;
  end(demo_cell("1.1"), Outcome::succeeded, {"setuptools<82"});
  const AttemptId second = end(demo_cell("1"), Outcome::succeeded, {"c++17"}).id;
  end(demo_cell("1"), Outcome::failed, {"c++20"});

  EXPECT_EQ(list_attempts(yard, std::nullopt, 10).size(), 4);
  EXPECT_EQ(list_attempts(yard, demo_cell("1"), 2).back().id, second);
  EXPECT_EQ(list_attempts(yard, demo_cell("1"), 2, second).at(0).id, first);
  EXPECT_EQ(remembered_workarounds(yard, demo_cell("1.0", "cp313")).ids(), Strings{"c++17"});
}

TEST_F(Work, WhatACompileTookOutlastsLaterAttempts) {
  Attempt cold = start_attempt(yard, demo_spec());
  cold.outcome = Outcome::succeeded;
  cold.costs = {{.stage = Stage::compile, .peak_memory = 900, .cache_misses = 8}};
  save_attempt(yard, cold);
  const AttemptId last = end(demo_cell(), Outcome::failed).id;

  Yard reopened(temp.path());
  const auto work = load_work(reopened);
  EXPECT_EQ(work->last_attempts.at(demo_cell()).id, last);
  EXPECT_EQ(work->compile_sizes.at(demo_cell()).peak_memory, 900);
  EXPECT_TRUE(work->compile_sizes.at(demo_cell()).is_whole);
}

TEST_F(Work, AnUpdatedRecordEqualsAFreshOneAndOldOnesNeverChange) {
  std::minstd_rand random(7);
  std::vector<Attempt> attempts{start_attempt(yard, demo_spec())};
  std::vector<std::pair<std::shared_ptr<const WorkRecord>, std::string>> held(3);
  for (int turn = 0; turn < 150; ++turn) {
    const std::string version = std::to_string(random() % 6) + ".0";
    if (const auto choice = random() % 4; choice == 0) {
      add(version, static_cast<Priority>(random() % 4));
    } else if (choice == 1) {
      attempts.push_back(start_attempt(yard, demo_spec(demo_cell(version))));
    } else {
      Attempt& attempt = attempts[attempts.size() - 1 - random() % std::min<size_t>(attempts.size(), 8)];
      attempt.outcome = static_cast<Outcome>(random() % 6);
      attempt.progress.files_done = turn;
      save_attempt(yard, attempt);
    }
    const auto work = load_work(yard);
    Yard fresh(temp.path());
    ASSERT_EQ(summary(*work), summary(*load_work(fresh))) << turn;
    held[random() % held.size()] = {random() % 2 == 0 ? work : nullptr, summary(*work)};
    for (const auto& [old, was] : held) ASSERT_TRUE(!old || summary(*old) == was) << turn;
  }
}

TEST_F(Work, ProgressReadsNothingElseAgain) {
  add("1", Priority::background);
  const AttemptId other = end(demo_cell("2"), Outcome::failed).id;
  Attempt running = start_attempt(yard, demo_spec(demo_cell("1")));
  const auto before = load_work(yard);
  // Reading either of these again would throw.
  yard.database().run_script(
      fmt::format("UPDATE attempts SET cell = '' WHERE id = {}; UPDATE queue SET cell = ''", other).c_str());
  running.progress.files_done = 1;
  save_attempt(yard, running);
  EXPECT_EQ(load_work(yard)->last_attempts.at(running.cell).progress.files_done, 1);
}

TEST_F(Work, ALogReadsBackFromAnyOffset) {
  const AttemptId id = start_attempt(yard, demo_spec()).id;
  const AttemptId other = start_attempt(yard, demo_spec()).id;
  const std::int64_t revision = yard.work_revision();
  std::minstd_rand random(3);
  std::string log;
  for (const size_t size : {5, 0, 1, 300, 1'100'000, 17}) {
    std::string part(size, '\0');
    for (char& byte : part) byte = static_cast<char>(random());
    append_log(yard, id, part);
    append_log(yard, other, "other");
    EXPECT_EQ(log_size(yard, id), (log += part).size());
  }
  for (int i = 0; i < 100; ++i) {
    const size_t offset = random() % (i % 2 == 0 ? 400 : log.size());
    const size_t limit = random() % (i % 3 == 0 ? 400 : log.size());
    EXPECT_TRUE(read_log(yard, id, offset, limit) == log.substr(offset, limit)) << offset << " " << limit;
  }
  EXPECT_EQ(read_log(yard, id, std::ssize(log) + 1, 10), "");
  EXPECT_EQ(yard.work_revision(), revision);
}

TEST_F(Work, LastLines) {
  const AttemptId id = start_attempt(yard, demo_spec()).id;
  EXPECT_EQ(last_log_lines(yard, id, 3), Strings{});
  append_log(yard, id, "one\ntwo\r\nthr");
  append_log(yard, id, "ee\n");
  EXPECT_EQ(last_log_lines(yard, id, 2), (Strings{"two", "three"}));
  EXPECT_EQ(last_log_lines(yard, id, 9), (Strings{"one", "two", "three"}));
  append_log(yard, id, std::string(500'000, 'x'));
  EXPECT_LT(last_log_lines(yard, id, 2).at(0).size(), 10'000);
}

TEST_F(Work, PinsAreAddedOrReplaced) {
  save_pins(yard, {{"a", "1"}, {"b", "2"}});
  save_pins(yard, {{"b", "3"}, {"c", ""}});
  EXPECT_EQ(load_pins(yard), (Pins{{"a", "1"}, {"b", "3"}, {"c", ""}}));
}

TEST_F(Work, MissesAreBoundedAndANewOneGetsItsChance) {
  std::vector<Miss> old;
  for (int i = 1; i <= 1500; ++i) old.push_back({std::to_string(i), "old", i + 1, 100});
  record_misses(yard, old);
  record_misses(yard, {{"new", "why", 1, 200}, {"1500", "again", 2, 200}});
  const std::vector<Miss> misses = list_misses(yard);
  ASSERT_EQ(misses.size(), 1000);
  EXPECT_EQ(std::tie(misses[0].wanted, misses[0].reason, misses[0].count), std::tuple("1500", "again", 1503));
  EXPECT_EQ(misses[799].wanted, "701");
  EXPECT_EQ(misses.back().wanted, "new");
}

}  // namespace
}  // namespace wheelyard
