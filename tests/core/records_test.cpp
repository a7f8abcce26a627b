// What travels with a wheel: its provenance and an export's manifest.
#include <random>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/json.hpp"
#include "core/documents/export_manifest.hpp"
#include "core/documents/provenance.hpp"
#include "tests/support/specs.hpp"

namespace wheelyard {
namespace {

const Cell kCell = *Cell::parse("demo/1.0/2.6.0+cu124/cp312/x86_64");
const Wheel kWheel{.name = *WheelName::parse("demo-1.0-7cu124-cp312-cp312-linux_x86_64.whl"),
                   .sha256 = sha256_hex("bytes"),
                   .yanked = "too \"slow\""};

std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::string_view kBytes = "{}[]\",:09-e./\\\xff";
  const size_t place = random() % text.size();
  return text.replace(place, random() % 4, random() % 3, kBytes[random() % kBytes.size()]);
}

TEST(Provenance, NamesTheSourceThePatchesTheToolchainAndTheRepairsAndNoSecret) {
  BuildSettings settings{
      .source = {.kind = Source::Kind::git, .location = "https://me:hunter2@example.org/a.git", .ref = "v1"},
      .env = {{"FLAG", "1"}, {"HF_TOKEN", "hunter2"}},
      .patches = {{"/home/me/fix.diff", "text"}}};
  Spec spec = demo_spec(kCell, settings);
  spec.source_digest = "c0ffee";
  const std::string text =
      build_predicate("id", spec, {{.workarounds = {.cxx_standard = 20}}},
                      {.toolchain = {{"/opt/python", "pypi", "torch", "2.6.0+cu124", "t.whl", "ab"},
                                     {"/opt/gcc", "", "gcc", "13"}}});
  EXPECT_FALSE(contains(text, "hunter2") || contains(text, "/home/me"));
  const Json definition = Json::parse(text).at("buildDefinition");
  EXPECT_EQ(definition.at("externalParameters").at("env").at("FLAG"), "1");
  EXPECT_EQ(definition.at("internalParameters").at("repairs"), Json::array({"c++20"}));
  EXPECT_EQ(definition.at("resolvedDependencies"), Json::parse(R"([
      {"name": "source", "uri": "git+https://example.org/a.git", "digest": {"gitCommit": "c0ffee"},
       "annotations": {"ref": "v1"}},
      {"name": "fix.diff", "digest": {"sha256": ")" + sha256_hex("text") +
                                                               R"("}},
      {"name": "t.whl", "uri": "pkg:pypi/torch@2.6.0%2Bcu124", "digest": {"sha256": "ab"},
       "annotations": {"layer": "/opt/python"}},
      {"name": "gcc", "uri": "pkg:generic/gcc@13", "annotations": {"layer": "/opt/gcc"}}])"));
}

TEST(Provenance, IsReadBackOnlyForItsOwnFile) {
  const std::string predicate = import_predicate("id", "a.whl", "ab", kCell.flavour);
  const std::string statement = provenance_statement(kWheel, predicate);
  const auto read = [](const std::string& text) { return predicate_about(text, kWheel.name, kWheel.sha256); };
  EXPECT_EQ(read(statement), predicate);
  EXPECT_FALSE(predicate_about(statement, kWheel.name, sha256_hex("other")));
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_FALSE(read(replace_all(statement, "\"2.6.0+cu124\"", deep)));
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::string text = mutated(statement, random);
    EXPECT_TRUE(!read(text) || contains(text, kWheel.sha256));
  }
}

TEST(Manifest, IsReadBackOrRefused) {
  const CellWheel cell_wheel{kCell,
                             false,
                             WheelOrigin::built,
                             {"spec", "release", "test"},
                             Evidence::tested,
                             {"a note"},
                             {"of its build"},
                             {{"gpu_test", Check::Result::failed, "no", "a-cause", "9.0"}},
                             std::make_shared<Wheel>(kWheel)};
  const std::string text = format_manifest(exported_wheels(WheelIndex({cell_wheel})));
  EXPECT_EQ(format_manifest(parse_manifest("\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n"), "m").value()),
            text);
  EXPECT_FALSE(parse_manifest(unfinished_manifest(), "m"));
  EXPECT_THROW(parse_manifest(std::string(100'000, '[') + std::string(100'000, ']'), "m"), InputError);
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    try {
      const auto wheels = parse_manifest(mutated(text, random), "m");
      for (const ExportedWheel& wheel : wheels.value()) {
        EXPECT_EQ(wheel.file().parent_path().parent_path(), "files");
      }
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("m"));
    }
  }
}

TEST(Manifest, OfTheFirstReleaseGivesOriginsAndChecks) {
  const auto read = [](const std::string& spec_key) {
    const Json cell = {{"id", kCell.str()},  {"cxx11abi", false},    {"evidence", "tested"},
                       {"notes", Strings()}, {"spec_key", spec_key}, {"test_key", ""}};
    const Json wheel = {{"filename", kWheel.name.str()},
                        {"sha256", kWheel.sha256},
                        {"size", 1},
                        {"published", 1},
                        {"yanked", nullptr},
                        {"cells", Json::array({cell})}};
    return parse_manifest(dump({{"format", 1}, {"wheels", Json::array({wheel})}}), "m")
        ->at(0)
        .cell_wheels.at(0);
  };
  EXPECT_EQ(read("").origin, WheelOrigin::imported);
  EXPECT_TRUE(read("key").was_built_from({"key", "release"}));
  EXPECT_EQ(Verdict{read("key").checks}.evidence(), Evidence::tested);
}

}  // namespace
}  // namespace wheelyard
