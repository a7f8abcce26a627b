#include <algorithm>
#include <random>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/url.hpp"
#include "core/matrix/cell.hpp"

namespace wheelyard {
namespace {

template <typename Value>
std::string respelled(std::string_view text) {
  const auto value = Value::parse(text);
  return value ? value->str() : "refused";
}

// The parameter is the folder of a table with the answers of PyPA's `packaging`.
class Pep440 : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    vectors = Json::parse(read_file(Path(SOURCE_DIR) / GetParam() / "pep440.json", 1 << 20));
    for (const char* key : {"ordered", "normalized", "invalid", "specifiers", "invalid_specifiers", "names",
                            "wheel_names", "invalid_wheel_names"}) {
      ASSERT_FALSE(vectors[key].empty()) << key;
    }
  }

  static std::string text(const Json& value) { return value.get<std::string>(); }
  // Names and versions are ASCII here, where `packaging` also takes other letters and spaces.
  static bool is_ascii(const Json& value) {
    return std::ranges::all_of(text(value), [](unsigned char c) { return c < 0x80; });
  }

  Json vectors;
};

std::vector<std::string> pep440_folders() {
  std::vector<std::string> folders = {"tests/tables"};
  if (exists(Path(SOURCE_DIR) / "../shared/reference/pep440.json"))
    folders.emplace_back("../shared/reference");
  return folders;
}

INSTANTIATE_TEST_SUITE_P(Tables, Pep440, testing::ValuesIn(pep440_folders()));

TEST_P(Pep440, OrdersVersions) {
  std::vector<Version> versions;
  for (const Json& each : vectors["ordered"]) versions.push_back(Version::parse(text(each)).value());
  for (size_t i = 0; i < versions.size(); ++i) {
    for (size_t j = 0; j < versions.size(); ++j) {
      ASSERT_TRUE((versions[i] <=> versions[j]) == (i <=> j))
          << versions[i].str() << " " << versions[j].str();
    }
  }
}

TEST_P(Pep440, NormalisesAndRefusesVersions) {
  for (const Json& pair : vectors["normalized"]) {
    EXPECT_EQ(respelled<Version>(text(pair[0])), is_ascii(pair[0]) ? text(pair[1]) : "refused");
  }
  for (const Json& each : vectors["invalid"]) EXPECT_FALSE(Version::parse(text(each))) << text(each);
}

TEST_P(Pep440, MatchesAndRefusesRanges) {
  for (const Json& row : vectors["specifiers"]) {
    const bool held =
        VersionRange::parse(text(row[1])).value().contains(Version::parse(text(row[0])).value());
    EXPECT_EQ(held, row[2].get<bool>()) << text(row[0]) << " " << text(row[1]);
  }
  for (const Json& each : vectors["invalid_specifiers"])
    EXPECT_FALSE(VersionRange::parse(text(each))) << text(each);
}

TEST_P(Pep440, ReadsNames) {
  for (const Json& pair : vectors["names"]) EXPECT_EQ(respelled<PackageName>(text(pair[0])), text(pair[1]));
  for (const Json& each : vectors["invalid_wheel_names"])
    EXPECT_FALSE(WheelName::parse(text(each))) << text(each);
  for (const Json& row : vectors["wheel_names"]) {
    const auto name = WheelName::parse(text(row[0]));
    ASSERT_EQ(name.has_value(), is_ascii(row[0])) << text(row[0]);
    if (!name) continue;
    EXPECT_EQ(name->package.str(), text(row[1]));
    EXPECT_EQ(name->version.str(), text(row[2]));
    EXPECT_EQ(name->build_number(), row[3].empty() ? 0 : row[3][0].get<int>());
  }
}

TEST(Values, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(respelled<PackageName>("Flash_Attn"), "flash-attn");
  EXPECT_EQ(respelled<Version>("V1.0-Beta.2"), "1.0b2");
  EXPECT_LT(Version::parse("2.9"), Version::parse("2.10"));
  for (const char* text : {"3.10", "cp310", "CP310"}) EXPECT_EQ(respelled<Python>(text), "cp310");
  for (const char* text : {"3.13t", "cp313t"}) EXPECT_EQ(respelled<Python>(text), "cp313t");
  for (const char* text : {"12.4", "cu124", "CU124"}) EXPECT_EQ(respelled<Cuda>(text), "cu124");
  for (const char* text : {"9.0", "90", "sm_90", "SM90"}) EXPECT_EQ(respelled<Gpu>(text), "9.0");
  EXPECT_EQ(respelled<Gpu>("sm_100a+ptx"), "10.0a+PTX");
  EXPECT_EQ(parse_arch("AMD64"), Arch::x86_64);
  EXPECT_EQ(parse_arch("arm64"), Arch::aarch64);
}

TEST(Values, ThatAreAmbiguousAreRefused) {
  for (const char* text : {"", "3", "3.12.1", "2.7", "cp3", "3.012"})
    EXPECT_FALSE(Python::parse(text)) << text;
  for (const char* text : {"", "12", "cu12", "124", "12.4.1", "0.0"}) EXPECT_FALSE(Cuda::parse(text)) << text;
  for (const char* text : {"", "9", "12", "9.00", "+PTX", "sm_"}) EXPECT_FALSE(Gpu::parse(text)) << text;
  for (const char* text : {"2.6.0", "2.5+cu124", "2.6.0+12.4", "2.6.0+rocm6.2"})
    EXPECT_FALSE(Flavour::parse(text)) << text;
  EXPECT_FALSE(Version::parse("99999999999999999999"));
  EXPECT_FALSE(WheelName::parse("a-1-1/../x-py3-none-any.whl"));
}

// Whatever a parser takes, it must take again from its own spelling, unchanged.
template <typename Value>
void expect_round_trips(const std::string& sample) {
  constexpr std::string_view kBytes = "0123456789..--_+!*,/ =<>~abcfprtuv\n\xff";
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = sample;
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      const size_t at = random() % (text.size() + 1);
      const size_t removed = random() % 2;
      const size_t added = random() % 2;
      text.replace(at, removed, added, kBytes[random() % kBytes.size()]);
    }
    const auto value = Value::parse(text);
    if (!value) continue;
    accepted += text != sample ? 1 : 0;
    ASSERT_EQ(respelled<Value>(value->str()), value->str()) << text;
    if constexpr (std::equality_comparable<Value>) {
      ASSERT_TRUE(Value::parse(value->str()) == value) << text;
    }
  }
  EXPECT_GT(accepted, 20) << sample;
}

TEST(Values, SurviveTheirOwnSpelling) {
  expect_round_trips<Version>("1!2.10rc1.post2.dev3+cu.01");
  expect_round_trips<VersionRange>(">=2.1, !=2.4.*, ~=2.1a1");
  expect_round_trips<PackageName>("Flash_Attn.3");
  expect_round_trips<WheelName>(
      "a_b-1.7.0-17cu124torch2.6.0cxx11abiFALSE-cp312-cp312-manylinux_2_28_x86_64.whl");
  expect_round_trips<Python>("3.13t");
  expect_round_trips<Cuda>("cu124");
  expect_round_trips<Gpu>("10.0a");
  expect_round_trips<Flavour>("2.6.0+cu124");
  expect_round_trips<Cell>("causal-conv1d/1.7.0/2.6.0+cu124/cp312/x86_64");
}

TEST(Version, IsRefusedIfItsNormalFormWouldBe) {
  const std::string local(192, 'x');
  EXPECT_EQ(respelled<Version>("1r+" + local), "1.post0+" + local);
  EXPECT_FALSE(Version::parse("1r+x" + local));
}

Cell sample_cell() {
  return Cell::parse("causal-conv1d/1.7.0/2.10.0+cu128/cp312/x86_64").value();
}

TEST(Selection, MatchesPartByPart) {
  for (const char* glob :
       {"*", "Causal_Conv1d", "causal_*/", "*/1.7", "*/*/2.10", "*/*/2.10.0", "*/*/cu128", "*/*/2.10+12.8",
        "*/*/*/3.12/amd64", "*/*/*/3.1?", "*/1.*/2.10.0+cu128/cp312/x86_64"}) {
    EXPECT_TRUE(Selection({glob}).selects(sample_cell())) << glob;
  }
  for (const char* glob :
       {"causal", "*x86_64", "*/1.7.1", "*/*/2.1", "*/*/cpu", "*/*/*/3.12t", "*/*/*/*/arm64"}) {
    EXPECT_FALSE(Selection({glob}).selects(sample_cell())) << glob;
  }
  EXPECT_TRUE(Selection().selects(sample_cell()));
  EXPECT_TRUE(Selection({"other", "causal*"}).selects(sample_cell()));
}

TEST(Selection, ExplainsAGlobThatMatchesNothing) {
  const auto complaint = [](const std::string& glob) -> std::string {
    try {
      Selection({glob}).require_matches({sample_cell()});
      return "none";
    } catch (const InputError& error) {
      return error.sentence();
    }
  };
  EXPECT_EQ(complaint("causal-conv1d"), "none");
  EXPECT_EQ(complaint("casual-conv1d"),
            R"(no cell matches "casual-conv1d"; did you mean the package causal-conv1d?)");
  EXPECT_EQ(complaint("*/*/*/*/arm64"), R"(no cell matches "*/*/*/*/arm64"; the CPU can be x86_64)");
  EXPECT_TRUE(complaint("*/cp312").starts_with(R"("cp312" stands where a version belongs)"));
  EXPECT_TRUE(complaint("*/*/*/*/*/*").starts_with(R"("*/*/*/*/*/*" has too many parts)"));
}

TEST(Url, LosesItsCredentialsAndNothingElse) {
  EXPECT_EQ(without_credentials("https://me:p@ss@example.org/a.git"), "https://example.org/a.git");
  EXPECT_EQ(without_credentials("https://me:pa/ss@example.org/a"), "https://example.org/a");
  EXPECT_EQ(without_credentials("get 'https://example.org/a?token=x' or http://t@example.org"),
            "get 'https://example.org/a' or http://example.org");
  for (const char* plain : {"http://example.org:8080/a@1", "git@example.org:a.git", "why? me@example.org"}) {
    EXPECT_EQ(without_credentials(plain), plain);
  }
}

}  // namespace
}  // namespace wheelyard
