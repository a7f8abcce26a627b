#include "service/request.hpp"

#include <thread>

#include <gtest/gtest.h>

#include "scheduler/queue/backlog.hpp"
#include "store/records/attempts.hpp"
#include "store/records/queue.hpp"
#include "store/records/snapshot.hpp"
#include "store/sqlite/write_lock.hpp"
#include "tests/support/yards.hpp"

namespace wheelyard {
namespace {

constexpr std::string_view kMatrix = R"(
axes: {torch: [2.6.0], cuda: [12.4], python: [3.12], arch: [x86_64]}
gpus: [8.0, 9.0]
on_demand: true
packages:
  - {name: demo, versions: [1.0]}
)";

struct Requests : testing::Test {
  TempDir temp;
  Yard yard{temp.path()};
  const std::shared_ptr<const Plan> plan =
      std::make_shared<Plan>(parse_matrix(kMatrix, "matrix.yaml"), Pins());
  const Spec& spec = *plan->find(demo_cell());
  FileLock scheduler{scheduler_lock_file(yard)};

  void SetUp() override { scheduler.lock(); }

  // The work's state, or the refusal.
  std::string ask(const Cell& cell = demo_cell()) {
    const auto answer = request_cell(yard, plan, cell);
    const auto* status = std::get_if<CellStatus>(&answer);
    return status != nullptr ? to_string(status->work) : std::get<Refusal>(answer).reason;
  }
  bool is_busy(const Cell& cell) {
    return std::get<Refusal>(request_cell(yard, plan, cell)).kind == Refusal::Kind::busy;
  }
  size_t queue_size() { return load_work(yard)->queue.size(); }
};

TEST_F(Requests, CostGrowsWithTheGpus) {
  const int minutes = spec.recipe->cpu_minutes;
  EXPECT_EQ(queue_entry(spec, Priority::command).cost, 2 * minutes);
  EXPECT_EQ(queue_entry(demo_spec(), Priority::command).cost, minutes);
}

TEST_F(Requests, AHundredMakeOneEntryAndARepeatWritesNothing) {
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 100; ++i) threads.emplace_back([&] { EXPECT_EQ(ask(), "queued"); });
  }
  EXPECT_EQ(queue_size(), 1);
  const auto writes = WriteLock(temp.path()).quiet_count();
  EXPECT_EQ(ask(demo_cell("1.0.0")), "queued");
  EXPECT_EQ(WriteLock(temp.path()).quiet_count(), writes);
}

TEST_F(Requests, GoAheadOfBackgroundWork) {
  enqueue(yard, {{.cell = demo_cell("0.1")}, queue_entry(spec, Priority::background)});
  EXPECT_EQ(std::get<CellStatus>(request_cell(yard, plan, demo_cell())).queue_position, 1);
}

TEST_F(Requests, TheLimitHoldsUnderARush) {
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < 15; ++i) ask(demo_cell(fmt::format("2.{}.{}", thread, i)));
      });
    }
  }
  EXPECT_EQ(queue_size(), kMaxRequestedCells);
  EXPECT_TRUE(is_busy(demo_cell()));
  EXPECT_EQ(ask(load_work(yard)->queue.back().cell), "queued");

  enqueue(yard, {queue_entry(spec, Priority::background)});
  EXPECT_EQ(ask(), "queued");
  EXPECT_EQ(load_work(yard)->queue.back().priority, Priority::background);
}

TEST_F(Requests, DoNotRetryAFailure) {
  for (const Outcome outcome : {Outcome::failed, Outcome::blocked}) {
    Attempt attempt = start_attempt(yard, spec);
    EXPECT_EQ(ask(), "running");
    attempt.outcome = outcome;
    save_attempt(yard, attempt);
    EXPECT_EQ(ask(), to_string(outcome));
    EXPECT_EQ(queue_size(), 0);
  }
}

TEST_F(Requests, DoNotRebuildAWheelEvenIfItIsYanked) {
  const WheelId wheel = publish_wheel(yard, new_wheel(temp.path(), 1, "bytes")).id;
  EXPECT_EQ(ask(), "idle");
  set_yanked(yard, wheel, "wrong results");
  EXPECT_TRUE(contains(ask(), "was yanked (\"wrong results\"), and a request does not rebuild it")) << ask();
  EXPECT_EQ(queue_size(), 0);
}

TEST_F(Requests, NeedThePackageInTheMatrix) {
  Cell cell = demo_cell();
  cell.package = *PackageName::parse("other");
  EXPECT_EQ(ask(cell), std::get<Refusal>(plan->spec_for(cell)).reason);
  EXPECT_FALSE(is_busy(cell));
  EXPECT_EQ(queue_size(), 0);
}

TEST_F(Requests, NeedALivingScheduler) {
  EXPECT_EQ(ask(), "queued");
  start_attempt(yard, spec);
  EXPECT_TRUE(take_snapshot(yard, plan).work->is_running(spec.cell));
  scheduler.unlock();
  EXPECT_EQ(take_snapshot(yard, plan).work->last_attempts.at(spec.cell).outcome, Outcome::interrupted);
  EXPECT_TRUE(contains(ask(), "serves only and does not build")) << ask();
}

TEST_F(Requests, LookingForASchedulerNeverKeepsOneOut) {
  const std::jthread looker([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) is_scheduled(yard);
  });
  for (int i = 0; i < 20'000; ++i) {
    scheduler.unlock();
    ASSERT_TRUE(scheduler.try_lock());
  }
}

}  // namespace
}  // namespace wheelyard
