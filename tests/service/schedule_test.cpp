#include <thread>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "scheduler/local/local_dispatcher.hpp"
#include "scheduler/local/policy.hpp"
#include "scheduler/queue/backlog.hpp"
#include "scheduler/queue/scheduler.hpp"
#include "service/live_plan.hpp"
#include "service/request.hpp"
#include "store/records/attempts.hpp"
#include "store/records/queue.hpp"
#include "tests/support/yards.hpp"

namespace wheelyard {
namespace {

Claim claim(const std::string& version, const std::string& python = "cp312", int memory_mb = 1000) {
  return {demo_cell(version, python), Priority::background, memory_mb};
}

TEST(Policy, RunsSiblingsOneAfterAnotherAndOthersBesideThem) {
  const Decision decision = decide({claim("1"), claim("1", "cp313"), claim("2"), claim("3")}, {}, {2, 20000});
  ASSERT_EQ(decision.start.size(), 2U);
  EXPECT_EQ(decision.start[1].cell, demo_cell("2"));
  EXPECT_EQ(decision.waiting_on.at(demo_cell("1", "cp313")), "waits to share the objects of cp312");
  EXPECT_EQ(decision.waiting_on.at(demo_cell("3")), "waits for free cores");
}

TEST(Policy, GivesJobsAsMemoryAllows) {
  EXPECT_EQ(decide({claim("1", "cp312", 9000)}, {}, {64, 30000}).start.at(0).jobs, 3);
  EXPECT_EQ(decide({claim("1")}, {}, {16, 90000}).start.at(0).jobs, 16);
  EXPECT_EQ(decide({claim("1", "cp312", 9000)}, {}, {8, 4000}).start.at(0).jobs, 1);
}

TEST(Policy, LetsNothingOvertakeACellThatWaitsForMemory) {
  Claim running = claim("0", "cp312", 4000);
  running.jobs = 1;
  const Decision decision = decide({claim("1", "cp312", 9000), claim("2")}, {running}, {32, 10000});
  EXPECT_TRUE(decision.start.empty());
  EXPECT_EQ(decision.waiting_on.at(demo_cell("2")), "waits for free memory");
}

TEST(Policy, MakesRoomForARequest) {
  Claim requested = claim("3");
  EXPECT_TRUE(decide({requested}, {claim("1"), claim("2")}, {2, 20000}).start.empty());
  requested.priority = Priority::request;
  EXPECT_EQ(decide({requested}, {claim("1"), claim("2")}, {2, 20000}).start.size(), 1U);
}

// Ends each attempt with `outcome` or, while that is `running`, waits to be stopped.
class ScriptedExecutor : public Executor {
 public:
  explicit ScriptedExecutor(Yard& yard) : yard_(yard) {}

  void take_over() override { ++takeovers; }
  Outcome execute(const Assignment& assignment, std::stop_token stop) override {
    Attempt attempt = start_attempt(yard_, assignment.spec);
    ++started;
    while (outcome == Outcome::running && !stop.stop_requested())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    attempt.outcome = stop.stop_requested() ? Outcome::interrupted : outcome.load();
    save_attempt(yard_, attempt);
    return attempt.outcome;
  }

  std::atomic<Outcome> outcome = Outcome::running;
  std::atomic<int> started = 0;
  int takeovers = 0;

 private:
  Yard& yard_;
};

class Scheduling : public testing::Test {
 protected:
  Scheduling() { write_matrix(""); }

  void write_matrix(const std::string& settings) {
    write_file(file,
               "axes: {torch: 2.6, python: 3.12, arch: x86_64}\npackages:\n- {name: demo, versions: 1.0, " +
                   settings + "}\n");
  }
  void replan(const std::string& settings) {
    write_matrix(settings);
    plan = std::make_shared<Plan>(load_plan(file, &yard, Lookup::none));
  }
  CellStatus status() { return cell_status(demo_cell(), *plan, *load_wheel_index(yard), *load_work(yard)); }
  void queue(Retry retry) {
    queue_backlog(yard, *load_wheel_index(yard), {status()}, Priority::background, retry);
  }
  std::unique_ptr<Dispatcher> dispatcher() {
    return std::make_unique<LocalDispatcher>(yard, executor, Capacity());
  }
  void tick_until(Scheduler& scheduler, const std::function<bool()>& done) {
    for (int ticks = 0; ticks < 20000; ++ticks) {
      scheduler.tick(plan);
      if (done()) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    FAIL() << "it never happened";
  }

  TempDir folder;
  Path file = folder / "matrix.yaml";
  Yard yard{folder / "yard"};
  std::shared_ptr<ScriptedExecutor> executor = std::make_shared<ScriptedExecutor>(yard);
  std::shared_ptr<const Plan> plan;
};

TEST(Backlog, AYankOutlastsTheCollectionOfItsWheel) {
  const Spec spec = demo_spec();
  CellStatus status{.cell = spec.cell, .spec = spec, .planned = true};
  status.attempt = Attempt{{.outcome = Outcome::succeeded}, 0, spec.cell, spec.key()};
  EXPECT_FALSE(needs_work(status, {}, Retry::blocked));
  EXPECT_TRUE(needs_work(status, {}, Retry::all));
  status.attempt->key.spec = "of other settings";
  EXPECT_TRUE(needs_work(status, {}, Retry::blocked));
}

TEST_F(Scheduling, AFailureSticksToItsKeyUntilARetry) {
  replan("");
  executor->outcome = Outcome::failed;
  Scheduler scheduler(yard, dispatcher());
  queue(Retry::blocked);
  tick_until(scheduler, [&] { return status().work == WorkState::failed; });
  EXPECT_FALSE(needs_work(status(), {}, Retry::blocked));
  EXPECT_TRUE(needs_work(status(), {}, Retry::all));
  replan("env: {A: b}");
  EXPECT_TRUE(needs_work(status(), {}, Retry::nothing));
}

TEST_F(Scheduling, AFaultPausesTheCellAndKeepsItQueued) {
  replan("");
  executor->outcome = Outcome::interrupted;
  Scheduler scheduler(yard, dispatcher());
  queue(Retry::nothing);
  tick_until(scheduler, [&] { return status().reason == "pauses after a fault"; });
  EXPECT_EQ(status().work, WorkState::queued);
}

TEST_F(Scheduling, AChangedSpecRestartsItsBuild) {
  replan("");
  Scheduler scheduler(yard, dispatcher());
  queue(Retry::nothing);
  tick_until(scheduler, [&] { return executor->started == 1; });
  replan("env: {A: b}");
  tick_until(scheduler, [&] { return executor->started == 2; });
  EXPECT_EQ(status().attempt->key, plan->specs().at(0).key());
}

TEST_F(Scheduling, OneSchedulesAndTheNextTakesOver) {
  replan("");
  queue(Retry::nothing);
  Scheduler second(yard, dispatcher());
  {
    Scheduler first(yard, dispatcher());
    tick_until(first, [&] { return executor->started == 1; });
    second.tick(plan);
    EXPECT_EQ(executor->takeovers, 1);
  }
  EXPECT_EQ(status().work, WorkState::queued);
  tick_until(second, [&] { return executor->started == 2; });
  EXPECT_EQ(executor->takeovers, 2);
}

TEST_F(Scheduling, AYankedWheelIsNotBuiltAgainUnasked) {
  replan("");
  NewWheel wheel = new_wheel(folder.path(), 1, "bytes");
  wheel.cell_wheels[0].evidence = Evidence::loaded;
  wheel.cell_wheels[0].origin = WheelOrigin::built;
  wheel.cell_wheels[0].key = plan->specs().at(0).key();
  const WheelId id = publish_wheel(yard, wheel).id;
  EXPECT_FALSE(needs_work(status(), *load_wheel_index(yard), Retry::all));
  set_yanked(yard, id, "wrong results");
  EXPECT_FALSE(needs_work(status(), *load_wheel_index(yard), Retry::blocked));
  EXPECT_TRUE(needs_work(status(), *load_wheel_index(yard), Retry::all));
}

TEST_F(Scheduling, TheLivePlanFollowsItsSourceAndOutlivesABrokenFile) {
  write_file(folder / "src/setup.py", "one");
  write_matrix("source: {path: src}");
  LivePlan live(file, yard, Lookup::none);
  const auto first = live.current();

  write_file(folder / "src/build/junk.o", "left by a build");
  write_file(folder / "src/.git/HEAD", "ref");
  live.refresh();
  EXPECT_EQ(live.current(), first);

  write_file(folder / "src/setup.py", "another");
  live.refresh();
  const auto second = live.current();
  EXPECT_NE(second->specs().at(0).key(), first->specs().at(0).key());

  write_matrix("sorce: {path: src}");
  live.refresh();
  EXPECT_EQ(live.current(), second);
  EXPECT_TRUE(contains(live.error().value(), "matrix.yaml:3")) << *live.error();
}

}  // namespace
}  // namespace wheelyard
