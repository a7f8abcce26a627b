#include "core/matrix/package_spec.hpp"

#include <random>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "core/matrix/matrix.hpp"

namespace wheelyard {
namespace {

PackageSpec parsed(const std::string& text) {
  return parse_package_spec(text, SOURCE_DIR);
}

std::string mistake(const std::string& text) try {
  return "no mistake in " + parsed(text).str();
} catch (const InputError& error) {
  return error.sentence();
}

TEST(PackageSpec, TakesWhatPipTakes) {
  const std::string hash(64, 'a');
  const std::pair<std::string, std::string> cases[] = {
      {"Torch_Sort", "torch-sort"},
      {" a[extra] == 1.0 ", "a==1.0"},
      {"a>=1,<2", "a>=1,<2"},
      {"git+https://example.org/o/r.git@v1#egg=My_Ext&subdirectory=ext/",
       "my-ext @ git+https://example.org/o/r.git@v1#subdirectory=ext"},
      {"a[x]@git+ssh://git@example.org/o/r@feature/b", "a @ git+ssh://git@example.org/o/r@feature/b"},
      {"git+git@example.org:o/r.git", "git+git@example.org:o/r.git"},
      {"https://example.org/a.tar.gz#sha256=" + hash, "https://example.org/a.tar.gz#sha256=" + hash},
      {"examples/yard-saxpy/[test]", "./examples/yard-saxpy"},
      {"file://" SOURCE_DIR "/examples#subdirectory=yard-saxpy", "./examples/yard-saxpy"},
      {".", "."}};
  for (const auto& [typed, spelled] : cases) EXPECT_EQ(parsed(typed).str(SOURCE_DIR), spelled);
  EXPECT_EQ(parsed("git+https://user:secret@example.org/o/r").source.ref, "");
  EXPECT_EQ(parsed("git+git@example.org:r@abc123").source.ref, "abc123");
}

TEST(PackageSpec, NamesEachMistake) {
  const std::pair<std::string, std::string> cases[] = {
      {"a=1.0", "is not a package as pip names it"},
      {"a; python_version < '3.9'", "has an environment marker"},
      {"a==1.0+cu121", "has a local version"},
      {"requirements.txt", "`add -r` reads requirements"},
      {"https://example.org/o/r", "put git+ before"},
      {"git@example.org:o/r.git", "put git+ before"},
      {"https://example.org/a-1-py3-none-any.whl", "wheelyard import"},
      {"git+https://example.org/o/r@", "has no git ref"},
      {"git+https://example.org/o/r@--upload-pack=x", "has no git ref"},
      {"git+ext::sh", "is not a repository's address"},
      {"git+https://example.org/o/r#subdirectory=../x", "outside the source"},
      {"./no/such", "is no folder"}};
  for (const auto& [typed, words] : cases) EXPECT_TRUE(contains(mistake(typed), words)) << mistake(typed);
  EXPECT_FALSE(contains(mistake("git+https://user:secret@example.org/r#what"), "secret"));
}

TEST(PackageSpec, ReadsItsOwnSpellingOrRefuses) {
  const Strings parts{"a",    "B_c", "git+",     "https://", "ssh://git@", "example.org", "/o/r",
                      ".git", "@",   "v1",       "#",        "egg=x",      "&",           "subdirectory=",
                      "==",   ">=",  "1.0",      ",",        " ",          "[",           "]",
                      ";",    "./",  "examples", ".zip",     "%"};
  std::mt19937 random(15);
  int read = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = round % 2 == 0 ? "git+https://example.org/o" : "";
    for (auto count = random() % 6; count > 0; --count) text += parts[random() % parts.size()];
    if (!mistake(text).starts_with("no mistake")) continue;
    ++read;
    EXPECT_EQ(parsed(parsed(text).str()).source, parsed(text).source) << text;
  }
  EXPECT_GT(read, 500);
}

TEST(PackageSpec, KnowsOneRepositoryInAnySpelling) {
  const Source source = parsed("git+https://example.org/o/r").source;
  for (const char* text : {"git+https://u:p@example.org/o/r.git", "git+ssh://git@example.org/o/r/",
                           "git+git@example.org:o/r.git"})
    EXPECT_TRUE(is_same_source(source, parsed(text).source)) << text;
  for (const char* text : {"git+https://example.org/p/r", "git+https://example.org/o/r@v1",
                           "git+https://example.org/o/r#subdirectory=a"})
    EXPECT_FALSE(is_same_source(source, parsed(text).source)) << text;
}

TEST(Allow, MatchesAHostAndAPathApart) {
  const Allow allow =
      parse_matrix("allow: ['Torch_*', 'git+https://*.example.org/lab/*']\npackages: []", "m.yaml").allow;
  EXPECT_TRUE(allow.matches(PackageName::parse("torch-sort").value()));
  EXPECT_FALSE(allow.matches(PackageName::parse("torchsort").value()));
  EXPECT_TRUE(allow.matches(parsed("git+https://GIT.example.org/lab/a.git@v1").source));
  for (const char* text :
       {"git+https://other.test/.example.org/lab/a", "git+https://git.example.org/lab/../other/a",
        "git+https://git.example.org/lab/%2e%2e/a", "git+https://git.example.org@other.test/lab/a",
        "git+http://git.example.org/lab/a", "git+https://git.example.org/labs/a"})
    EXPECT_FALSE(allow.matches(parsed(text).source)) << text;
  EXPECT_FALSE(parse_matrix("allow: '*'\npackages: []", "m.yaml")
                   .allow.matches(parsed("git+https://example.org/a").source));
}

}  // namespace
}  // namespace wheelyard
