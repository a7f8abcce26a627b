#include <random>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/yaml.hpp"
#include "core/matrix/edit.hpp"

namespace wheelyard {
namespace {

std::string added(const std::string& matrix, const std::string& item = "new") {
  try {
    return with_package(matrix, "m.yaml", item);
  } catch (const InputError& error) {
    return error.sentence();
  }
}

std::string patched(const std::string& matrix, size_t package = 0) {
  try {
    return with_list_value(matrix, "m.yaml", package, "patches", "p", {"name: a", "versions: [latest]"});
  } catch (const InputError& error) {
    return error.sentence();
  }
}

// In each, « and » enclose what the edit inserts, and ‹ and › what it removes.
const Strings kNewPackages = {
    "packages:\n  - a\n«  - new\n»",
    "packages:\n- name: a\n  patches:\n  - x\n«- new\n»gpus: [8.0]\n",
    "packages:\n      -   a # why\n«      - new\n»",
    "packages:\n«  - new\n»",
    "packages: # none\n  # - a\n«  - new\n»\n# The GPUs.\ngpus: 8.0\n",
    "packages:‹ []›  # none yet\n«  - new\n»gpus: 8.0\n",
    "packages:‹ ~›\n«  - new\n»",
    "packages: [a, {name: b, test: 'it''s ] # x'}«, new»] # two\n",
    "packages: [\n  a,\n  b«,» # last\n«  new\n»]\n",
    "packages: [\n  a, # first\n«  new,\n»]\n",
    "packages: [a,\n           b«,\n           new»]\n",
    "packages:\n  - name: a\n    # env: {}\n«  - new\n»\n# The axes.\n  # More.\naxes: {}\n",
    "packages:\n  - a\n# - b\n  - c\n«  - new\n»",
    "packages:\n  - name: a\n    test: |\n      - x\n\n      # y\n«  - new\n»\ngpus: 8.0\n",
    "packages:\n  - name: a\n    test: |+\n      x\n\n«  - new\n»gpus: 8.0\n",
    "---\n\"packages\": &all\n  - a\n«  - new\n»...\n",
    "\xEF\xBB\xBFpackages:\n  - a\n«  - new\n»",
    "x-a: {packages: [b]}\nx-b: |\n  packages:\npackages:\n  - a\n«  - new\n»",
    "{\"packages\": [\"a\"«, new»], \"gpus\": []}\n",
    "packages: «[»a«, new]»\n",
    "packages:\n  «- »name: a\n«  »  versions: 1\n«  - new\n»",
};

const Strings kNewPatches = {
    "packages:\n  - name: a # why\n«    patches: [p]\n»\n  - name: b\n",
    "packages:\n- name: a\n  test: >\n    x\n«  patches: [p]\n»",
    "packages:\n  - {name: a, env: {patches: x}«, patches: [p]»}\n",
    "packages: [{name: a, patches: [x«, p»]}, b]\n",
    "packages:\n  - {name: a, patches: «[»x«, p]»}\n",
    "packages:\n  - patches: ‹x,y›«[\"x,y\", p]» # one\n    name: a\n",
    "packages:\n  - patches:« [p]» # none\n    name: a\n",
    "packages:\n  - patches: [«p»]\n",
    "packages:\n  - patches:\n      - x\n«      - p\n»    name: a\n",
    "packages:\n  - patches:\n    - x\n«    - p\n»  - b\n",
    "packages:\n  - «name: »a # why\n«    versions: [latest]\n    patches: [p]\n»  - b\n",
    "packages: [‹'a'›«{name: a, versions: [latest], patches: [p]}», b]\n",
    "x-c: &c {patches: [x]}\npackages:\n  - <<: *c\n    name: a\n«    patches: [x, p]\n»  - <<: *c\n",
    "x-c: &c [x, y]\npackages:\n  - patches: ‹*c›«[x, y, p]»\n  - patches: *c\n",
    "x-c: &c {patches: x}\npackages:\n  - «<<: »*c\n«    patches: [x, p]\n»  - *c\n",
    "packages:\n  - &unused\n    name: a\n«    patches: [p]\n»",
};

std::string without(std::string text, const std::string& open, const std::string& close) {
  for (size_t at = text.find(open); at != std::string::npos; at = text.find(open)) {
    text.erase(at, text.find(close, at) + close.size() - at);
  }
  return text;
}

std::string before(const std::string& marked) {
  return replace_all(replace_all(without(marked, "«", "»"), "‹", ""), "›", "");
}

std::string after(const std::string& marked) {
  return replace_all(replace_all(without(marked, "‹", "›"), "«", ""), "»", "");
}

template <typename Edit>
void expect_with_any_line_ending(const Strings& cases, const Edit& edit) {
  for (const std::string& marked : cases) {
    const std::string old = before(marked);
    EXPECT_EQ(edit(old), after(marked));
    EXPECT_EQ(edit(old.substr(0, old.size() - 1)), after(marked));
    EXPECT_EQ(edit(replace_all(old, "\n", "\r\n")), replace_all(after(marked), "\n", "\r\n"));
  }
}

TEST(MatrixEdit, AddsAPackageInTheLayoutOfTheFile) {
  expect_with_any_line_ending(kNewPackages, [](const std::string& matrix) { return added(matrix); });
  EXPECT_EQ(added("packages: []\n", "{name: a, versions: [1]}"), "packages:\n  - {name: a, versions: [1]}\n");
}

TEST(MatrixEdit, AddsAValueToOnePackage) {
  expect_with_any_line_ending(kNewPatches, [](const std::string& matrix) { return patched(matrix); });
  EXPECT_EQ(patched("packages: [b, {name: a}]\n", 1), "packages: [b, {name: a, patches: [p]}]\n");
}

TEST(MatrixEdit, RefusesToChangeAnythingElse) {
  const std::string cannot = "m.yaml:2: this cannot be edited without changing something else; ";
  EXPECT_EQ(added("\npackages: &all [a]\nx-copy: *all\n"), cannot + "add `- new` under `packages` by hand");
  EXPECT_EQ(patched("packages:\n  - patches: &p [x]\n  - patches: *p\n"),
            cannot + "give the package `patches: [x, p]` by hand");
  EXPECT_TRUE(added("\npackages: []\n", "a\ngpus: 8.0").starts_with(cannot));
  EXPECT_TRUE(added("\npackages: [a]\n", "b, c").starts_with(cannot));
  EXPECT_EQ(added("gpus: 8.0\n"), "m.yaml:1: `packages` is missing; add `- new` under `packages` by hand");
  EXPECT_TRUE(patched("packages: [a]\n", 1).starts_with("m.yaml:1: `packages` has no item 2"));
}

TEST(MatrixEdit, QuotesOnlyWhereYamlNeedsIt) {
  for (const char* plain :
       {"a>=1.0", "3.10", "a @ git+https://example.org/a@v1#egg=a", "../a b", "it's", "-x"}) {
    EXPECT_EQ(yaml_scalar(plain), plain);
  }
  for (const std::string special : {"", "null", "a>=1,<2", "a[b]", "*a", "a: b", "a #b", "a ", ">=1"}) {
    EXPECT_EQ(yaml_scalar(special), '"' + special + '"');
  }
}

const Strings kPieces = {"a",  " ", "\n", "\t", "\r",  "-",  "- ", ":",   ": ", ",",   "[",
                         "]",  "{", "}",  "#",  "&a ", "*a", "!",  "|",   ">",  "'",   "\"",
                         "\\", "%", "@",  "`",  "?",   "~",  "<<", "...", "é",  "null"};

TEST(MatrixEdit, AnyScalarReadsBackInBlockAndFlow) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (size_t count = random() % 5; count > 0; --count) text += kPieces[random() % kPieces.size()];
    const std::string yaml = replace_all("- X\n- [X, X]\n- {k: X}\n", "X", yaml_scalar(text));
    SCOPED_TRACE(yaml);
    const std::vector<Yaml> items = Yaml::parse(yaml, "m.yaml").items();
    ASSERT_EQ(items.at(0).text(), text);
    ASSERT_EQ(items.at(1).texts(), Strings(2, text));
    ASSERT_EQ(items.at(2).require("k", "").text(), text);
  }
}

TEST(MatrixEdit, ADamagedMatrixIsEditedRightlyOrRefused) {
  const auto packages = [](const std::string& text) {
    return Yaml::parse(text, "m").require("packages", "").items();
  };
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    const Strings& cases = round % 2 == 0 ? kNewPackages : kNewPatches;
    std::string matrix = before(cases[random() % cases.size()]);
    for (size_t count = 1 + random() % 3; count > 0; --count) {
      const size_t at = random() % matrix.size();
      const size_t length = random() % 2;
      matrix.replace(at, length, kPieces[random() % kPieces.size()]);
    }
    SCOPED_TRACE(matrix);
    if (const std::string text = added(matrix); !text.starts_with("m.yaml:")) {
      ASSERT_EQ(packages(text).size(), packages(matrix).size() + 1);
      ASSERT_EQ(packages(text).back().text(), "new");
    }
    if (const std::string text = patched(matrix); !text.starts_with("m.yaml:")) {
      ASSERT_EQ(packages(text).front().require("patches", "").texts().back(), "p");
    }
  }
}

}  // namespace
}  // namespace wheelyard
