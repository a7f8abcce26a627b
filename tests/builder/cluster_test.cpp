#include <random>

#include <gtest/gtest.h>

#include "builder/cluster/desk.hpp"
#include "builder/cluster/settle.hpp"
#include "core/error.hpp"
#include "store/attempts.hpp"
#include "store/queue.hpp"
#include "tests/support/yards.hpp"

namespace wheelyard {
namespace {

TEST(ClusterMessages, CarryEverySettingThatDecidesAWheel) {
  const BuildSettings settings{.source = {Source::Kind::git, "https://example.org/demo.git", "v1", "ext"},
                               .env = {{"A", "b"}},
                               .system = {"libaio"},
                               .requirements = {"psutil"},
                               .patches = {{"latin1.diff", std::string("caf\xe9\0\n", 6)}},
                               .toolkit = Cuda{12, 9},
                               .gcc = 13,
                               .links_torch = false,
                               .join_files = true,
                               .reuse_across_torch = true,
                               .test = "true",
                               .gpu_test = "false"};
  WorkOrder order{.spec = demo_spec()};
  order.spec.settings = std::make_shared<const BuildSettings>(settings);
  order.spec.gpus = {*Gpu::parse("9.0a+PTX")};
  order.catalogue.builds = {
      {.flavour = *Flavour::parse("2.99.0+cu124"), .index = "https://example.org/torch"}};

  const WorkOrder read = parse_order(to_message(order));
  EXPECT_EQ(read.spec.canonical(), order.spec.canonical());
  EXPECT_EQ(read.spec.test_key(), order.spec.test_key());
  EXPECT_EQ(read.spec.settings->source, settings.source);
  EXPECT_EQ(read.catalogue.find(*Flavour::parse("2.99.0+cu124"), Arch::x86_64)->index,
            "https://example.org/torch");
}

TEST(ClusterMessages, AreReadOrRefusedHoweverTheyAreDamaged) {
  const WorkReport report{
      .attempt = {.outcome = Outcome::failed, .diagnosis = Diagnosis(), .steps = {{"compile", 1.5}}},
      .wheel = WheelRecord{"demo-1.0-cp312-cp312-linux_x86_64.whl", "00", {.cell = demo_cell()}}};
  const std::string sound = to_message(report);
  EXPECT_EQ(to_message(parse_report(sound)), sound);

  std::mt19937 random(9);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string damaged = sound;
    damaged[random() % damaged.size()] = sound[random() % sound.size()];
    try {
      const std::string again = to_message(parse_report(damaged));
      EXPECT_EQ(to_message(parse_report(again)), again);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(PodNeeds, TradeCoresForMemoryAndStayWithinTheLimits) {
  const Recipe recipe{.memory_per_job_mb = 6000, .cpu_minutes = 240};
  const auto needs = [&](const PastNeeds& past, Capacity most) {
    const PodNeeds pod = pod_needs(demo_spec(), recipe, CurrentWheel::none, past, {}, most);
    return std::pair(pod.cores, pod.memory_mb);
  };
  EXPECT_EQ(needs({}, {8, 32768}), std::pair(5, 1024 + 5 * 6144));
  EXPECT_EQ(needs({.files = 73, .memory_per_job_mb = 2048}, {8, 32768}), std::pair(8, 1024 + 8 * 2560));
  EXPECT_EQ(needs({.killed_at_mb = 6400}, {8, 32768}), std::pair(2, 1024 + 2 * 12800));
  EXPECT_EQ(needs({.killed_at_mb = 6400}, {8, 4000}), std::pair(1, 4000));
}

class OneJob : public testing::Test {
 protected:
  OneJob() {
    enqueue(yard, {{spec.cell}});
    add_job(yard, {.name = "job", .terms = to_message(Terms()), .cells = {{spec.cell, spec.key()}}},
            "ticket");
  }

  TempDir folder;
  Yard yard{folder.path()};
  Spec spec = demo_spec();
};

TEST_F(OneJob, GivesTheSameAttemptANewTokenWhenAnAnswerWasLost) {
  const auto attempt = begin_job_cell(yard, "job", spec, "lost");
  EXPECT_EQ(begin_job_cell(yard, "job", spec, "heard"), attempt);
  EXPECT_FALSE(Desk::open(yard, "lost"));
  EXPECT_TRUE(Desk::open(yard, "heard"));
  EXPECT_FALSE(release_job_cell(yard, spec.cell));
}

TEST_F(OneJob, KeepsItsFirstResultWhateverComesLate) {
  const AttemptId attempt = begin_job_cell(yard, "job", spec, "token").value();
  const Desk slow = Desk::open(yard, "token").value();
  end_attempt(yard, attempt, Outcome::cancelled, "by the operator");
  slow.take_report({.attempt = {.outcome = Outcome::failed}});
  settle_job_cell(yard, accept_result(yard, job_results(yard).at(0)));
  slow.take_report({.attempt = {.progress = {"compile"}}});
  EXPECT_EQ(find_attempt(yard, attempt)->outcome, Outcome::cancelled);
  EXPECT_TRUE(load_jobs(yard).empty());
}

TEST_F(OneJob, DoesNotPublishAgainAfterACrashBeforeItWasSettled) {
  const AttemptId attempt = begin_job_cell(yard, "job", spec, "token").value();
  const Wheel wheel = publish_wheel(yard, new_wheel(folder.path(), 1, "bytes"));
  const WheelRecord record{
      wheel.name.str(), wheel.sha256, {.cell = spec.cell, .evidence = Evidence::imported}};
  Desk::open(yard, "token")->take_report({.attempt = {.outcome = Outcome::succeeded}, .wheel = record});
  interrupt_running_attempts(yard);
  EXPECT_EQ(find_attempt(yard, attempt)->outcome, Outcome::running);
  EXPECT_EQ(accept_result(yard, job_results(yard).at(0)).outcome, Outcome::succeeded);
  EXPECT_EQ(load_shelf(yard)->fits().size(), 1U);
}

}  // namespace
}  // namespace wheelyard
