#include "core/plan/own_sources.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "core/plan/plan.hpp"

namespace wheelyard {
namespace {

constexpr const char* kAxes = "axes: {torch: 2.6, python: 3.12, arch: x86_64}\n";

// Each source says that it is `name` 1.0.
Plan plan_of(const std::string& text, const std::string& name = "a", Pins pins = {},
             const Path& file = "m.yaml") {
  const Matrix matrix = parse_matrix(kAxes + text, file);
  const Description description{.name = PackageName::parse(name).value(),
                                .version = Version::parse("1.0").value()};
  for (const Package& package : matrix.packages) {
    if (package.asks_backend) pins.emplace(description_pin(package), description.str());
  }
  return {matrix, pins};
}

Strings versions(const Plan& plan) {
  Strings all;
  for (const Spec& spec : plan.specs()) {
    const std::string version = spec.cell.version.str();
    all.push_back(version.substr(0, version.rfind(".f")));
  }
  return all;
}

std::string answer(const Plan& plan, const std::string& release) {
  const auto found = plan.spec_for(Cell::parse(release + "/2.7.1+cu126/cp312/x86_64").value());
  return std::holds_alternative<Spec>(found) ? "yes" : std::get<Refusal>(found).reason;
}

TEST(OwnSources, AreForksWherePeopleMightMeanAnotherPackage) {
  const std::string one = "packages:\n- git+https://example.org/one/a\n";
  EXPECT_EQ(versions(plan_of(one)), Strings{"1.0"});
  EXPECT_EQ(versions(plan_of(one, "flash-attn")), Strings{"1.0+one"});
  EXPECT_EQ(versions(plan_of(one + "- git+https://example.org/two/a")), (Strings{"1.0+one", "1.0+two"}));
  EXPECT_EQ(versions(plan_of(one + "- a==0.9")), (Strings{"0.9", "1.0+one"}));
  EXPECT_EQ(versions(plan_of(one + "- {source: 'git+https://example.org/two/a', fork: Mine}")),
            (Strings{"1.0", "1.0+mine"}));
  EXPECT_EQ(versions(plan_of(one + "- {source: 'git+https://example.org/two/a', fork: false}")),
            (Strings{"1.0", "1.0+one"}));
  // As the first release had it.
  EXPECT_EQ(versions(plan_of(
                "packages: [a==0.9, {name: a, versions: 1.0, source: {git: 'https://example.org/a'}}]")),
            (Strings{"0.9", "1.0"}));
  EXPECT_TRUE(contains(answer(plan_of(one + "- git+https://example.org/two/a"), "a/1.0"), "only forks of a"));
}

TEST(OwnSources, WaitUnplannedUntilTheyHaveSpoken) {
  const Plan plan(
      parse_matrix(std::string(kAxes) + "packages: ['git+https://u:secret@example.org/a']", "m.yaml"), {});
  ASSERT_EQ(plan.pruned().size(), 1U);
  EXPECT_TRUE(plan.pruned()[0].reason.starts_with("git+https://example.org/a has not said its name"));
  const std::string twice =
      "- {source: 'git+https://example.org/a@1', fork: x}\n- {source: 'git+https://example.org/a@2', fork: "
      "x}";
  try {
    plan_of("packages:\n" + twice);
    FAIL();
  } catch (const InputError& error) {
    EXPECT_TRUE(contains(error.what(), "is already listed at m.yaml:3"));
  }
}

TEST(OwnSources, MakeWhatIsCompiledWithThemStale) {
  const auto key = [](const std::string& commit, const std::string& keys) {
    const std::string text = "packages: ['git+https://example.org/a', {name: b, versions: 1, " + keys + "}]";
    return plan_of(text, "a", {{"git:https://example.org/a#", commit}}).specs().at(1).key();
  };
  EXPECT_NE(key("1", "requires: a"), key("2", "requires: a"));
  EXPECT_EQ(key("1", "dependencies: a"), key("2", "dependencies: a"));
}

TEST(OwnSources, MakeASourceThatRequiresThemStale) {
  const Matrix matrix = parse_matrix(
      std::string(kAxes) + "packages: ['git+https://example.org/a', 'git+https://example.org/b']", "m.yaml");
  const auto key = [&](const std::string& commit) {
    const Description user{.name = PackageName::parse("b").value(),
                           .version = Version::parse("1").value(),
                           .requirements = {"a>=1"}};
    return plan_of(
               "packages: ['git+https://example.org/a', 'git+https://example.org/b']", "a",
               {{"git:https://example.org/a#", commit}, {description_pin(matrix.packages[1]), user.str()}})
        .specs()
        .at(1)
        .key();
  };
  EXPECT_NE(key("1"), key("2"));
}

TEST(Plan, TakesTheNewestOfARangeAndRefusesAVersionThatWasNeverReleased) {
  const Pins pins{{"latest:a>=1,<2", "1.5"}, {"releases:b", "2.0 1.0"}, {"releases:c", ""}};
  const Plan plan = plan_of("packages: ['a>=1,<2', {name: b, versions: [1, ==3]}, c==1]", "a", pins);
  EXPECT_EQ(versions(plan), (Strings{"1.5", "1"}));
  ASSERT_EQ(plan.pruned().size(), 2U);
  EXPECT_TRUE(contains(plan.pruned()[0].reason, "no source release of that version; its newest is 2.0"));
  EXPECT_TRUE(contains(plan.pruned()[1].reason, "no source release of that name"));
}

TEST(Plan, AllowsOnlyWhatAllowSays) {
  const Plan plan = plan_of("allow: [recipes, 'a*']\npackages: ['git+https://example.org/a']");
  EXPECT_EQ(answer(plan, "torch-scatter/2.1.2"), "yes");
  EXPECT_EQ(answer(plan, "ab/3"), "yes");
  EXPECT_EQ(answer(plan, "a/1.0"), "yes");
  EXPECT_TRUE(contains(answer(plan, "a/2.0"), "the matrix's own source"));
  EXPECT_TRUE(contains(answer(plan, "b/1"), "does not name b"));
  // A client would take a name that is allowed from the yard alone.
  EXPECT_FALSE(plan.allows(PackageName::parse("bitsandbytes").value()));
}

TEST(OwnRecipes, GoOverTheShippedOnesAndIntoTheKey) {
  const TempDir folder;
  const auto spec = [&](const std::string& recipe, const std::string& keys = "") {
    write_file(folder / "recipes/mine.yaml", "causal_conv1d: {" + recipe + "}");
    return plan_of("recipes: recipes\npackages: {name: causal-conv1d, versions: 1.7.0, " + keys + "}", "a",
                   {}, folder / "m.yaml")
        .specs()
        .at(0);
  };
  write_file(folder / "private.yaml", "a: {imports: x}");
  const Plan with_recipe =
      plan_of("allow: recipes\nrecipes: private.yaml\npackages: 'git+https://example.org/a'", "a", {},
              folder / "m.yaml");
  EXPECT_EQ(versions(with_recipe), Strings{"1.0"});
  EXPECT_FALSE(with_recipe.allows(PackageName::parse("a").value()));

  const BuildKey plain = spec("").key();
  const Spec own = spec("env: {A: b}, imports: [x]", "imports: [y], config_settings: {k: v}");
  EXPECT_EQ(own.recipe->env, (Environment{{"A", "b"}, {"CAUSAL_CONV1D_FORCE_BUILD", "TRUE"}}));
  EXPECT_EQ(own.recipe->imports, Strings{"y"});
  EXPECT_EQ(own.recipe->config_settings.at("k"), Strings{"v"});
  EXPECT_FALSE(spec("env: {A: b}").key().same_build(plain));
  EXPECT_FALSE(spec("", "config_settings: {k: v}").key().same_build(plain));
  EXPECT_TRUE(spec("imports: x").key().same_build(plain));
  EXPECT_FALSE(spec("imports: x").key().same_attempt(plain));
  EXPECT_EQ(spec("memory_per_job_mb: 9", "torch: '>=2'").key(), plain);
  try {
    spec("requires: ['--index-url=x']");
    FAIL();
  } catch (const InputError& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with("recipes/mine.yaml:1: "));
  }
}

}  // namespace
}  // namespace wheelyard
