#include <random>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/yaml.hpp"
#include "scheduler/kubernetes/pod_needs.hpp"
#include "scheduler/kubernetes/settle.hpp"
#include "scheduler/kubernetes/worker_session.hpp"
#include "store/records/attempts.hpp"
#include "store/records/queue.hpp"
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
  Spec spec = demo_spec(demo_cell(), settings);
  spec.gpus = {*Gpu::parse("9.0a+PTX")};
  const TorchOrigin origin{TorchOrigin::Kind::wheels, std::nullopt, {{Python{12}, {"/own/torch.whl", "ab"}}}};
  spec.torch =
      std::make_shared<TorchBuild>(TorchBuild{.flavour = *Flavour::parse("2.99.0+cu124"), .origin = origin});
  WorkOrder order{.request = {spec}};
  order.request.donor = {{*WheelName::parse("demo-1.0-py3-none-any.whl"), "00"}, demo_cell("1.0", "cp311")};

  const WorkOrder read = parse_order(to_message(order));
  EXPECT_EQ(to_message(read), to_message(order));
  const BuildInputs& inputs = read.request.inputs;
  EXPECT_EQ(inputs.recipe->source, settings.source);
  EXPECT_EQ(inputs.recipe->patches.at(0).sha256, settings.patches[0].sha256);
  EXPECT_EQ(inputs.recipe->cuda_env.at("FORCE_CUDA"), "1");  // from the shipped recipe
  EXPECT_EQ(inputs.toolkit->cuda, settings.toolkit);
  EXPECT_EQ(inputs.torch->origin.key(Python{12}), "wheels:ab");
  EXPECT_TRUE(read.request.donor && !read.request.current);
}

TEST(ClusterMessages, AreReadOrRefusedHoweverTheyAreDamaged) {
  WorkReport report{
      {{.outcome = Outcome::failed, .diagnosis = Diagnosis(), .costs = {{Stage::compile, 1.5}}}}};
  report.result.wheel = {{*WheelName::parse("demo-1.0-cp312-cp312-linux_x86_64.whl"), "00"},
                         {checks_proved_by(Evidence::tested)}};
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
  Spec spec = demo_spec();
  spec.recipe = std::make_shared<Recipe>(Recipe{.memory_per_job_mb = 6000, .cpu_minutes = 240});
  const auto needs = [&](const PastNeeds& past, Capacity most) {
    const PodNeeds pod = pod_needs(spec, CurrentWheel::none, past, {}, most);
    return std::pair(pod.cores, pod.memory_mb);
  };
  EXPECT_EQ(needs({}, {8, 32768}), std::pair(5, 1024 + 5 * 6144));
  EXPECT_EQ(needs({.measured = {.files = 73, .peak_memory = 2048LL << 20, .is_whole = true}}, {8, 32768}),
            std::pair(8, 1024 + 8 * 2560));
  EXPECT_EQ(needs({.killed_at_mb = 6400}, {8, 32768}), std::pair(2, 1024 + 2 * 12800));
  EXPECT_EQ(needs({.killed_at_mb = 6400}, {8, 4000}), std::pair(1, 4000));
}

// Of the pod template in that document of a shipped file.
Yaml shipped_pod(const std::string& file, const std::string& kind) {
  const std::string text = read_file(Path(SOURCE_DIR) / "packaging/kubernetes" / file, Yaml::kLargest);
  const size_t start = text.find("kind: " + kind);
  const Yaml object = Yaml::parse(text.substr(start, text.find("\n---", start) - start), file);
  return (object.find("spec") != nullptr ? *object.find("spec") : object).require("template", "");
}

TEST(Manifests, KeepAutoscalersOffAskForDiskAndAllowASandbox) {
  const auto at = [](const Yaml& root, const Strings& keys) {
    const Yaml* value = &root;
    for (const std::string& key : keys) value = &value->require(key, "");
    return *value;
  };
  const auto container_of = [&](const Yaml& pod) { return at(pod, {"spec", "containers"}).items().at(0); };
  const Yaml worker = shipped_pod("worker.yaml", "PodTemplate");
  const Yaml server = shipped_pod("server.yaml", "Deployment");
  for (const Yaml& pod : {worker, server}) {
    const Yaml annotations = at(pod, {"metadata", "annotations"});
    EXPECT_EQ(at(annotations, {"karpenter.sh/do-not-disrupt"}).text(), "true");
    EXPECT_EQ(at(annotations, {"cluster-autoscaler.kubernetes.io/safe-to-evict"}).text(), "false");
    EXPECT_TRUE(at(container_of(pod), {"resources", "requests", "ephemeral-storage"}).text().ends_with("Gi"));
  }
  EXPECT_EQ(at(container_of(server), {"securityContext"}).canonical(),
            at(container_of(worker), {"securityContext"}).canonical());
  EXPECT_TRUE(contains(join(at(container_of(server), {"args"}).texts(), " "), "--base-files /"));
  EXPECT_EQ(at(server, {"spec", "securityContext", "fsGroup"}).text(), "65534");
}

TEST(PastAttempts, GoByWhatAFreshCompileOfTheReleaseTook) {
  WorkRecord work;
  auto add = [&, id = 0](const Cell& cell, std::int64_t megabytes, int hits) mutable {
    Attempt attempt{{.outcome = Outcome::succeeded}, ++id, cell};
    attempt.costs = {
        {.stage = Stage::compile, .peak_memory = megabytes << 20, .cache_hits = hits, .cache_misses = 1}};
    work.add(attempt);
  };
  add(demo_cell("1.0", "cp311"), 800, 0);
  add(demo_cell("1.0", "cp311"), 100, 9);
  add(demo_cell("2.0"), 400, 9);
  add(demo_cell("3.0"), 8000, 9);
  PastAttempts past(work);
  const Recipe recipe{.memory_per_job_mb = 7000};
  EXPECT_EQ(past.needs_of(demo_cell()).expected_mb(recipe), 1000);
  EXPECT_EQ(past.needs_of(demo_cell("2.0")).expected_mb(recipe), 7000);
  EXPECT_EQ(past.needs_of(demo_cell("3.0")).expected_mb(recipe), 10000);
  Cell without_cuda = demo_cell();
  without_cuda.flavour = *Flavour::parse("2.6.0+cpu");
  EXPECT_EQ(past.needs_of(without_cuda).expected_mb(recipe), 7000);
}

class OneJob : public testing::Test {
 protected:
  OneJob() {
    enqueue(yard, {{spec.cell}});
    add_job(yard, {.name = "job", .terms = to_message(Terms()), .cells = {{spec.cell, spec.key().spec}}},
            "ticket");
  }

  TempDir folder;
  Yard yard{folder.path()};
  Plan plan{
      parse_matrix(
          "axes: {torch: 2.6.0, python: 3.12, arch: x86_64}\npackages: [{name: demo, versions: 1.0}]", "m"),
      {}};
  Spec spec = plan.specs().at(0);
};

TEST_F(OneJob, GivesTheSameAttemptANewTokenWhenAnAnswerWasLost) {
  const auto attempt = begin_job_cell(yard, "job", spec, "lost");
  EXPECT_EQ(begin_job_cell(yard, "job", spec, "heard"), attempt);
  EXPECT_FALSE(WorkerSession::open(yard, "lost"));
  EXPECT_TRUE(WorkerSession::open(yard, "heard"));
  EXPECT_FALSE(release_job_cell(yard, spec.cell));
}

TEST_F(OneJob, KeepsItsFirstResultWhateverComesLate) {
  const AttemptId attempt = begin_job_cell(yard, "job", spec, "token").value();
  const WorkerSession slow = WorkerSession::open(yard, "token").value();
  end_attempt(yard, attempt, Outcome::cancelled, "by the operator");
  slow.take_report({{{.outcome = Outcome::failed}}});
  settle_job_cell(yard, accept_result(yard, plan, job_results(yard).at(0)));
  slow.take_report({{{.progress = {Stage::compile}}}});
  EXPECT_EQ(find_attempt(yard, attempt)->outcome, Outcome::cancelled);
  EXPECT_TRUE(load_jobs(yard).empty());
}

TEST_F(OneJob, DoesNotPublishAgainAfterACrashBeforeItWasSettled) {
  const AttemptId attempt = begin_job_cell(yard, "job", spec, "token").value();
  const Wheel wheel = publish_wheel(yard, new_wheel(folder.path(), 1, "bytes"));
  const CheckedWheel checked{{wheel.name, wheel.sha256}, {checks_proved_by(Evidence::loaded)}};
  WorkerSession::open(yard, "token")->take_report({{{.outcome = Outcome::succeeded}, checked}});
  interrupt_running_attempts(yard);
  EXPECT_EQ(find_attempt(yard, attempt)->outcome, Outcome::running);
  EXPECT_EQ(accept_result(yard, plan, job_results(yard).at(0)).outcome, Outcome::succeeded);
  EXPECT_EQ(load_wheel_index(yard)->cell_wheels().size(), 1U);
}

TEST_F(OneJob, SettlesAResultThatAFormat1YardKept) {
  const AttemptId attempt = begin_job_cell(yard, "job", spec, "token").value();
  const Wheel wheel = publish_wheel(yard, new_wheel(folder.path(), 1, "bytes"));
  save_job_result(yard, attempt,
                  fmt::format(R"({{"outcome": "succeeded", "step": "verify", "repairs": ["c++20"], "wheel": {{
      "filename": "{}", "sha256": "{}", "provenance": "", "cell": "{}", "evidence": "tested", "notes": []}}}})",
                              wheel.name.str(), wheel.sha256, spec.cell.str()));
  const Attempt settled = accept_result(yard, plan, job_results(yard).at(0));
  EXPECT_EQ(settled.outcome, Outcome::succeeded);
  EXPECT_EQ(settled.workarounds.cxx_standard, 20);
  EXPECT_EQ(load_wheel_index(yard)->served(spec.cell)->evidence, Evidence::tested);
}

}  // namespace
}  // namespace wheelyard
