#include "core/plan/plan.hpp"

#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace wheelyard {
namespace {

Plan plan_of(const std::string& text, Pins pins = {}) {
  return {parse_matrix(text, Path(SOURCE_DIR) / "m.yaml"), std::move(pins)};
}

// A plan of package `a`, version 1, on x86_64.
Plan plan_a(const std::string& axes, const std::string& keys = "", Pins pins = {}) {
  return plan_of("axes: {arch: x86_64, " + axes + "}\npackages: {name: a, versions: 1, " + keys + "}",
                 std::move(pins));
}

Strings flavours(const Plan& plan) {
  Strings out;
  for (const Spec& spec : plan.specs()) out.push_back(spec.cell.flavour.str());
  return out;
}

Strings reasons(const Plan& plan) {
  Strings out;
  for (const Pruned& pruned : plan.pruned()) out.push_back(pruned.reason);
  return out;
}

// The test of the cell's spec, which tells the entries of a matrix apart, or the refusal.
std::string answer(const Plan& plan, const std::string& id) {
  const auto found = plan.spec_for(Cell::parse(id).value());
  const Spec* spec = std::get_if<Spec>(&found);
  return spec != nullptr ? spec->settings->test : std::get<Refusal>(found).reason;
}

TEST(Catalogue, HasOneDefaultPerReleaseAndAToolkitForEachBuild) {
  const Catalogue& catalogue = Catalogue::shipped();
  for (const TorchBuild& build : catalogue.builds) {
    SCOPED_TRACE(build.flavour.str() + " " + to_string(build.arch));
    EXPECT_EQ(catalogue.find(build.flavour, build.arch), &build);
    EXPECT_EQ(
        std::ranges::count_if(catalogue.builds_of(build.flavour.torch, build.arch), &TorchBuild::is_default),
        1);
    const CudaRelease* release = catalogue.find(build.flavour.cuda);
    ASSERT_NE(release, nullptr);
    EXPECT_TRUE(build.min_gcc <= release->gcc && release->gcc <= release->max_gcc);
    EXPECT_EQ(build.gpus.empty(), build.flavour.cuda.is_cpu());
    for (const Gpu& gpu : build.gpus) EXPECT_TRUE(release->targets(gpu)) << gpu.str();
  }
}

TEST(Planner, TakesTheDefaultBuildOfTheNewestPatch) {
  EXPECT_EQ(flavours(plan_a("torch: [2.10, 2.1, 2.5, 2.5.0, 2.5.1], python: 3.11")),
            (Strings{"2.1.2+cu121", "2.5.0+cu124", "2.5.1+cu124", "2.10.0+cu128"}));
  EXPECT_EQ(flavours(plan_a("torch: [2.10, 2.11], python: 3.12", "axes: {arch: arm64}")),
            (Strings{"2.10.0+cpu", "2.11.0+cu130"}));
  EXPECT_EQ(
      plan_of("axes: {torch: 2.11, python: 3.12}\npackages: {name: a, versions: 1}").specs().at(0).cell.arch,
      host_arch());
}

TEST(Planner, HonoursAndProducesTorchPins) {
  const std::string pin = torch_pin(*Version::parse("2.5"));
  EXPECT_EQ(plan_a("torch: 2.5, python: 3.12").pins(), (Pins{{pin, "2.5.1"}}));
  EXPECT_EQ(flavours(plan_a("torch: 2.5, python: 3.12", "", {{pin, "2.5.0"}})), Strings{"2.5.0+cu124"});
  EXPECT_EQ(flavours(plan_a("torch: 2.5, python: 3.12", "", {{pin, "2.5.9"}})), Strings{"2.5.1+cu124"});
}

TEST(Planner, DropsWhatNoTorchBuildHasAndSaysWhatExists) {
  const Plan plan = plan_a("torch: [2.6, 2.11], cuda: [12.4, 13.0], python: [3.12, 3.14]");
  EXPECT_EQ(flavours(plan), (Strings{"2.6.0+cu124", "2.11.0+cu130", "2.11.0+cu130"}));
  EXPECT_EQ(reasons(plan),
            (Strings{"torch 2.6.0 has no cu130 build for x86_64; it has cpu, cu118, cu124, cu126",
                     "torch 2.11.0 has no cu124 build for x86_64; it has cpu, cu126, cu128, cu129, cu130",
                     "torch 2.6.0+cu124 has no build for Python 3.14 on x86_64; it has 3.9, 3.10, 3.11, "
                     "3.12, 3.13, 3.13t"}));
}

TEST(Planner, LetsTheAbiChooseAmongFlavours) {
  const Plan both = plan_a("torch: [2.6, 2.11], cxx11abi: [false, true], python: 3.12");
  EXPECT_EQ(flavours(both), (Strings{"2.6.0+cu124", "2.6.0+cu126", "2.11.0+cu130"}));
  EXPECT_TRUE(!both.specs()[0].torch->cxx11abi && both.specs()[1].torch->cxx11abi);
  EXPECT_EQ(reasons(both), Strings{"every build of torch 2.11.0 for x86_64 has cxx11abi true"});
  EXPECT_EQ(reasons(plan_a("torch: 2.6, cuda: 12.4, cxx11abi: true, python: 3.12")),
            Strings{"torch 2.6.0+cu124 on x86_64 has cxx11abi false; for true there is cu126"});
  EXPECT_EQ(plan_a("torch: 2.6, cuda: 13.0, cxx11abi: [false, true], python: 3.12").pruned().size(), 1);
}

TEST(Planner, CutsGpusToTheToolkit) {
  const Plan plan = plan_a("torch: [2.6, 2.11], python: 3.12", "gpus: [7.0, 9.0, 12.0+PTX]");
  EXPECT_EQ(spellings(plan.specs().at(0).gpus), (Strings{"7.0", "9.0"}));
  EXPECT_EQ(spellings(plan.specs().at(0).cut_gpus), Strings{"12.0+PTX"});
  EXPECT_EQ(plan.specs()
                .at(1)
                .filled({"{version} {cuda_major} {jobs} {gpus} {gpu_versions} {gpu_numbers} ${x}"}, 4)
                .at(0),
            "1 13 4 9.0;12.0+PTX 9.0;12.0 90;120 ${x}");
  EXPECT_EQ(reasons(plan_a("torch: 2.6, python: 3.12", "gpus: 12.0")),
            Strings{"CUDA 12.4 can target none of the GPUs 12.0; it covers 5.0 to 9.0"});
  EXPECT_EQ(plan_a("torch: 2.6, python: 3.12", "gpus: 12.0, toolchain: {cuda: 12.9}").specs().size(), 1);
  EXPECT_TRUE(plan_a("torch: 2.6, cuda: cpu, python: 3.12", "gpus: 9.0").specs().at(0).gpus.empty());
  const Spec own = plan_a("torch: 2.11, python: 3.12").specs().at(0);
  EXPECT_TRUE(own.default_gpus);
  EXPECT_EQ(own.gpus.front().str(), "7.5");
}

TEST(Planner, PrunesByToolchainExcludeAndRecipe) {
  const std::string axes = "torch: [2.6, 2.11], python: 3.12";
  EXPECT_EQ(reasons(plan_a(axes, "toolchain: {cuda: 12.9}")),
            Strings{"`toolchain` asks for CUDA 12.9, which can build only for a torch with CUDA 12"});
  EXPECT_EQ(reasons(plan_a(axes, "toolchain: {gcc: 14}")),
            Strings{"`toolchain` asks for gcc 14, and CUDA 12.4 accepts up to 12"});
  EXPECT_EQ(reasons(plan_a("torch: 2.14, python: 3.12", "toolchain: {gcc: 10}")),
            Strings{"`toolchain` asks for gcc 10, and torch 2.14.1 needs 11 or newer"});
  const Plan excluded = plan_a(axes, "exclude: ['2.11.*/cp312', 2.6/3.14]");
  EXPECT_EQ(flavours(excluded), Strings{"2.6.0+cu124"});
  EXPECT_EQ(reasons(excluded), Strings{R"(the matrix excludes "2.11.*/cp312" for a)"});
  EXPECT_EQ(
      reasons(plan_of(
          "axes: {torch: 2.11, cuda: cpu, python: 3.12}\npackages: {name: causal-conv1d, versions: 1.7.0}")),
      Strings{"causal-conv1d needs CUDA, so it has no cpu build; name a CUDA release under `cuda`"});
}

TEST(Planner, PlansLatestOnlyOnceItIsPinned) {
  const std::string text = "axes: {torch: 2.11, python: 3.12}\npackages: {name: a, versions: [latest, 2]}";
  const std::string pin = latest_pin(*PackageName::parse("a"));
  EXPECT_EQ(plan_of(text).pruned().at(0).version, "latest");
  EXPECT_EQ(plan_of(text, {{pin, "3"}}).specs().at(1).cell.version.str(), "3");
  EXPECT_EQ(plan_of(text, {{pin, "2.0"}}).specs().size(), 1);
}

TEST(Planner, SortsItsCellsAndRefusesTooMany) {
  const auto with_versions = [](int count) {
    std::string versions;
    for (int i = count; i > 0; --i) versions += std::to_string(i) + ",";
    return plan_of(
        "axes: {torch: [2.11, 2.9, 2.10, 2.12, 2.13], cuda: [12.6, 13.0], arch: [arm64, amd64],\n"
        "  python: [3.14, 3.10, 3.11, 3.12, 3.13]}\npackages: {name: a, versions: [" +
        versions + "]}");
  };
  const Plan plan = with_versions(11);
  EXPECT_EQ(plan.specs().size(), 1100);
  for (const Spec& spec : plan.specs()) ASSERT_EQ(plan.find(spec.cell), &spec) << spec.cell.str();
  try {
    with_versions(1001);
    FAIL();
  } catch (const InputError& error) {
    EXPECT_TRUE(contains(error.what(), "m.yaml:3: with a, the matrix is over the limit of 100,000 cells"))
        << error.what();
  }
}

TEST(Planner, AnswersForCellsOffTheAxes) {
  const std::string text = R"(
axes: {torch: 2.6, python: 3.12, arch: x86_64}
packages:
  - {name: a, versions: 1.0, test: listed, exclude: "*/3.10"}
  - {name: a, test: open}
  - {name: own, versions: 1, source: {path: core}, test: own}
)";
  const Plan plan = plan_of(text + "on_demand: true");
  EXPECT_EQ(answer(plan, "a/1/2.11.0+cu130/cp313/aarch64"), "listed");
  EXPECT_EQ(answer(plan, "a/7/2.11.0+cu130/cp310/x86_64"), "open");
  EXPECT_EQ(answer(plan, "a/1/2.11.0+cu130/cp310/x86_64"), R"(the matrix excludes "*/3.10" for a)");
  EXPECT_EQ(answer(plan, "own/1/2.11.0+cu130/cp313/x86_64"), "own");
  EXPECT_EQ(answer(plan, "own/2/2.6.0+cu124/cp312/x86_64"),
            "own is built from the matrix's own source, which is version 1");
  EXPECT_TRUE(answer(plan, "b/1/2.6.0+cu124/cp312/x86_64").starts_with("the matrix does not name b;"));
  EXPECT_TRUE(answer(plan, "a/1/2.6.0+cu130/cp312/x86_64").starts_with("torch 2.6.0 has no cu130 build"));
  EXPECT_EQ(std::get<Spec>(plan.spec_for(*Cell::parse("a/1/2.6.0+cu124/cp313/x86_64"))).cell.version.str(),
            "1.0");

  EXPECT_EQ(answer(plan_of(text), "a/1/2.6.0+cu124/cp312/x86_64"), "listed");
  EXPECT_TRUE(answer(plan_of(text), "a/1/2.6.0+cu124/cp313/x86_64").ends_with("set `on_demand: true`"));
  EXPECT_TRUE(answer(Plan(), "a/1/2.6.0+cu124/cp313/x86_64").starts_with("the matrix does not name a;"));
}

Spec spec_with(const std::string& keys, Pins pins = {}) {
  return plan_a("torch: 2.6, python: 3.12", keys, std::move(pins)).specs().at(0);
}

// If this changes, every wheel in every yard goes stale.
TEST(SpecKey, IsPinned) {
  EXPECT_EQ(spec_with("").canonical(), R"({"cell":"a/1/2.6.0+cu124/cp312/x86_64"})");
  const Source git{Source::Kind::git, "https://example.org/a.git", "v1"};
  const Spec spec = spec_with(
      "source: {git: 'https://me:s3cret@example.org/a.git', ref: v1, subdir: ext}, gpus: 9.0, "
      "env: {A: 'https://me:s3cret@example.org'}, requires: [b, a], system: c, "
      "toolchain: {cuda: 12.9, gcc: 13}, links_torch: false",
      {{source_pin(git), "abc"}});
  EXPECT_EQ(
      spec.canonical(),
      R"({"cell":"a/1/2.6.0+cu124/cp312/x86_64","env":{"A":"https://example.org"},"gpus":["9.0"],)"
      R"("links_torch":false,"requires":["a","b"],"source":{"commit":"abc","subdir":"ext"},"system":["c"],)"
      R"("toolchain":{"cuda":"12.9","gcc":13}})");
  EXPECT_EQ(spec.key().spec, sha256_hex(spec.canonical()));
}

TEST(SpecKey, ChangesWithWhatDecidesTheWheelAndNothingElse) {
  std::set<std::string> keys;
  for (const char* setting : {"", "env: {A: 1}", "env: {A: 2}", "gpus: 8.0", "gpus: 8.0+PTX", "system: a",
                              "requires: a", "patches: CMakeLists.txt", "patches: CMakePresets.json",
                              "toolchain: {gcc: 11}", "source: {path: core}"}) {
    EXPECT_TRUE(keys.insert(spec_with(setting).key().spec).second) << setting;
  }
  for (const char* setting : {"env: {}", "test: x", "toolchain: {cuda: 12.4}", "exclude: 2.11"}) {
    EXPECT_EQ(spec_with(setting).key().spec, spec_with("").key().spec) << setting;
  }
  EXPECT_EQ(spec_with("gpus: [9.0, 12.0]").key().spec, spec_with("gpus: sm_90").key().spec);

  const auto folder_key = [](const std::string& folder, const std::string& digest) {
    return spec_with("source: {path: " + folder + "}",
                     {{source_pin({Source::Kind::path, Path(SOURCE_DIR) / folder}), digest}})
        .key()
        .spec;
  };
  EXPECT_EQ(folder_key("core", "1"), folder_key("cli", "1"));
  EXPECT_NE(folder_key("core", "1"), folder_key("core", "2"));

  EXPECT_EQ(spec_with("").test_key(), "");
  EXPECT_NE(spec_with("test: x").test_key(), spec_with("gpu_test: x").test_key());
}

}  // namespace
}  // namespace wheelyard
