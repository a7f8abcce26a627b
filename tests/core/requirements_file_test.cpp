#include "core/requirements/requirements_file.hpp"

#include <random>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "core/requirements/poetry.hpp"

namespace wheelyard {
namespace {

class RequirementsFile : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view text) {
    std::filesystem::remove(folder_ / name);  // ext4 flushes a file that is overwritten
    write_file(folder_ / name, text);
  }

  std::vector<ListedRequirement> read(const std::string& name, std::string_view text) {
    write(name, text);
    return read_requirements(folder_ / name, {{11}, {12}}, {Arch::x86_64});
  }

  // "WHERE SPEC" or "WHERE SPEC: REASON" for each, or the error. The test's folder is shown as $.
  Strings listed(const std::string& name, std::string_view text) {
    Strings lines;
    try {
      for (const auto& [where, spec, skipped] : read(name, text)) {
        lines.push_back(replace_all(where, (folder_ / name).string() + ":", "") + " " + spec +
                        (skipped.empty() ? "" : ": " + skipped));
      }
    } catch (const InputError& error) {
      lines = {error.what()};
    }
    for (std::string& line : lines) line = replace_all(line, folder_.path().string(), "$");
    return lines;
  }

  std::string one(const std::string& line) { return join(listed("r.txt", line), "\n"); }

  TempDir folder_;
};

TEST_F(RequirementsFile, ReadsLinesAsPipDoes) {
  EXPECT_EQ(listed("r.txt",
                   "\xEF\xBB\xBF# caf\xE9 \\\r\n\r\nFlash_Attn [x] >= 2.5, <3\t# why\r\n"
                   "a==1 \\\n  --hash=sha256:00 \\\n  --hash=sha256:11\n  # via b\n"
                   "b --no-build-isolation -C k=v\n\"c>=1\"\nd \\"),
            (Strings{"3 flash-attn[x]>=2.5,<3", "4 a==1", "8 b", "9 c>=1", "10 d"}));
}

TEST_F(RequirementsFile, PassesUrlsOnUnchanged) {
  for (const std::string url :
       {"git+https://example.org/a.git@v1#egg=a&subdirectory=b/c", "A_b[x] @ git+ssh://git@example.org/a",
        "a@https://example.org/a;1.zip", "https://example.org/a.tar.gz?x=1",
        "git+git@example.org:a/b.git#egg=b", "git+file:///a@v1"}) {
    EXPECT_EQ(one(url), "1 " + url);
    EXPECT_EQ(one("-e " + url + " ; os_name == 'posix' --no-deps # why"), "1 " + url);
  }
}

TEST_F(RequirementsFile, MakesPathsAbsolute) {
  for (const char* line :
       {"sub/ext", "./sub/ext/[cuda]", "-e sub/ext", "--editable=sub/ext", "-e 'sub/ext[a,b]'",
        "file:sub/ext#egg=a", "a @ ./sub/ext", "sub/ext; os_name == 'posix'"}) {
    EXPECT_EQ(one(line), "1 $/sub/ext") << line;
  }
  EXPECT_EQ(one("-e .[dev]\n-e ext\na-1.tar.gz\na @ file:///x/a%20b#subdirectory=c"),
            "1 $\n2 $/ext\n3 $/a-1.tar.gz\n4 /x/a b/c");
}

TEST_F(RequirementsFile, TriesItsOwnFolderAndThenTheCurrentOne) {
  for (const char* name : {"both/setup.py", "sub/both/setup.py", "top/setup.py"}) write(name, "");
  const Path start = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path());
  const Strings lines = listed("sub/r.txt", "./both\n./top\n./none");
  std::filesystem::current_path(start);
  EXPECT_EQ(lines, (Strings{"1 $/sub/both", "2 $/top", "3 $/sub/none"}));
}

TEST_F(RequirementsFile, SaysWhyALineIsSkipped) {
  const std::string option = ": it is an option of pip, and names no package";
  EXPECT_EQ(one("--index-url=https://me:secret@example.org/simple"),
            "1 --index-url https://example.org/simple" + option);
  EXPECT_EQ(one("--no-build-isolation -f links a"),
            "1 --no-build-isolation" + option + "\n1 -f links" + option + "\n1 a");
  EXPECT_EQ(one("--frob a"), "1 --frob a: this option is unknown, or lacks its value");
  EXPECT_EQ(one("-r https://example.org/r.txt"),
            "1 -r https://example.org/r.txt: a file at a URL is not fetched");
  EXPECT_EQ(one("git+https://${TOKEN}@example.org/a"),
            "1 git+https://example.org/a: it uses an environment variable, which may hold a secret");
  EXPECT_EQ(one("a=1.0=py_0"), "1 a=1.0=py_0: a single = is conda's syntax, and pip needs ==");
  EXPECT_EQ(one("a==one"), "1 a==one: its version range is not valid");
  EXPECT_EQ(one("pip install ./a"), "1 pip install ./a: it is not a requirement, a URL or a path");
  EXPECT_EQ(one("a\x1b[0m"), "1 a?[0m: it is not plain UTF-8 text");
  EXPECT_EQ(one("a; os_name"), "1 a: its marker \"os_name\" cannot be read");
  EXPECT_EQ(one("a;os_name=='nt'"),
            "1 a: its marker \"os_name=='nt'\" holds for no Python and CPU of the matrix");
  EXPECT_EQ(one("a; python_version < '3.12'"), "1 a");
}

TEST_F(RequirementsFile, ReadsUtf16) {
  using namespace std::string_literals;
  EXPECT_EQ(one("\xFF\xFEx\0\r\0\n\0y\0"s), "1 x\n2 y");
  EXPECT_EQ(one("\xFE\xFF\0x"s), "1 x");
  EXPECT_EQ(one("x\0y\0"s), "$/r.txt:1: this is neither UTF-8 nor UTF-16 with a BOM");
  EXPECT_EQ(one("\xFF\xFE\x01\xDCx\0"s), "$/r.txt:1: this is neither UTF-8 nor UTF-16 with a BOM");
}

TEST_F(RequirementsFile, FollowsEachIncludeOnce) {
  write("sub/a.txt", "-r ../b.txt\na");
  write("b.txt", "b");
  EXPECT_EQ(one("-rsub/a.txt\n--requirement b.txt\nc"), "$/b.txt:1 b\n$/sub/a.txt:2 a\n3 c");
  EXPECT_EQ(one("\n-r none.txt"), "$/r.txt:2: there is no file \"$/none.txt\"");
  write("b.txt", "-r r.txt");
  EXPECT_EQ(one("-r b.txt"), "$/b.txt:1: \"$/r.txt\" includes itself");
}

TEST_F(RequirementsFile, ConstraintsNarrowAndAddNothing) {
  write("c.txt", "A<2\nunused==1\nb==1; python_version<'3.12'\nb==2; python_version>='3.12'\nc==1\nd==1");
  EXPECT_EQ(one("a>=1\n-c c.txt\nb\nc==1\nd @ https://example.org/d.zip"),
            "1 a>=1,<2\n3 b==1\n3 b==2\n4 c==1\n5 d @ https://example.org/d.zip");
}

TEST_F(RequirementsFile, RefusesWhatIsOverALimit) {
  for (int i = 0; i < 201; ++i) write(std::to_string(i), i < 20 ? "-r " + std::to_string(i + 1) : "");
  EXPECT_EQ(one("-r 0"), "$/14:1: the files are nested over the limit of 16 levels");
  Strings wide;
  for (int i = 0; i < 200; ++i) wide.push_back("-r " + std::to_string(200 - i));
  EXPECT_EQ(one(join(wide, "\n")), "$/r.txt:200: this is over the limit of 200 files");
  EXPECT_EQ(one(join(Strings(10'001, "--pre"), "\n")),
            "$/r.txt:10001: this is over the limit of 10000 requirements");
  EXPECT_EQ(one(std::string(4'000'001, '#')), "$/r.txt is over the limit of 4.0 MB");
  EXPECT_TRUE(one(std::string(4'001, 'a')).ends_with("over the limit of 4000 characters"));
  EXPECT_EQ(listed("p.toml", "\n" + join(Strings(100'000, "a"), ".") + " = 1").at(0),
            "$/p.toml:2: this key is over the limit of 32 parts");
  EXPECT_TRUE(listed("p.toml", "a = " + std::string(100'000, '['))
                  .at(0)
                  .starts_with("$/p.toml:1: this is not valid TOML"));
}

constexpr std::string_view kUvProject = R"([project]
name = "mine"
dependencies = [
  "a>=1", "B_b",
  "c", "d", "e", "f==1",
]
optional-dependencies.cuda = ["f", "mine[other]"]
[dependency-groups]
dev = [{include-group = "lint"}, "g"]
[tool.uv]
workspace.members = ["libs/*"]
[tool.uv.sources]
a = {index = "other"}
b-b = {git = "https://example.org/b", tag = "v1", subdirectory = "x%41"}
c = [{path = "win", marker = "os_name == 'nt'"}, {path = "café", marker = "os_name != 'nt'"}]
d = {url = "https://example.org/d.zip"}
e = {workspace = true}
f = [{git = "https://example.org/f", extra = "cuda"}]
g = {workspace = true}
[build-system]
)";

TEST_F(RequirementsFile, AppliesTheSourcesOfUv) {
  write("libs/one/pyproject.toml", "project.name = 'E'");
  EXPECT_EQ(listed("pyproject.toml", kUvProject),
            (Strings{"4 a>=1", "4 b-b @ git+https://example.org/b@v1#subdirectory=x%41", "5 $/café",
                     "5 d @ https://example.org/d.zip", "5 $/libs/one", "5 f==1",
                     "7 (extra cuda) f @ git+https://example.org/f",
                     "7 (extra cuda) mine[other]: it names the project's own extras, which are read anyway",
                     "9 (group dev) g: no member of the workspace has this name", "20 $"}));
  EXPECT_EQ(
      listed("libs/two/pyproject.toml", "project.dependencies = ['e']\ntool.uv.sources.e.workspace = true"),
      Strings{"1 $/libs/one"});
}

TEST_F(RequirementsFile, ReadsDynamicDependencies) {
  write("a.txt", "a");
  write("setup.py", "");
  const std::string dynamic = "project.dynamic = ['dependencies']\n";
  EXPECT_EQ(listed("pyproject.toml", dynamic + "[tool.setuptools.dynamic]\ndependencies.file = "
                                               "['a.txt']\noptional-dependencies.gpu.file = 'a.txt'"),
            (Strings{"$/a.txt:1 a", "$/a.txt:1 (extra gpu) a", "1 $"}));
  EXPECT_EQ(listed("pyproject.toml", dynamic).at(0),
            "1 dependencies: they are dynamic, and only the project's build knows them");
}

constexpr std::string_view kPoetryProject = R"(project.dependencies = ["b"]
[tool.poetry.dependencies]
python = "^3.10"
z = "^1.2"
b = {git = "git@example.org:x/b.git", branch = "main"}
c = [{version = "1", python = "~3.9 || 3.10"}, {version = "2", python = "^3.11", platform = "linux"}]
[tool.poetry.group.gpu.dependencies]
d = {path = "d", develop = true}
)";

TEST_F(RequirementsFile, ReadsPoetry) {
  const Strings lines = listed("pyproject.toml", kPoetryProject);
  ASSERT_EQ(lines.size(), 6);
  EXPECT_TRUE(lines[3].starts_with("6 c==1: its marker"));
  EXPECT_EQ(lines, (Strings{"1 b: tool.poetry.dependencies gives its source", "4 z>=1.2,<2",
                            "5 b @ git+ssh://git@example.org/x/b.git@main", lines[3], "6 c==2",
                            "8 (group gpu) $/d"}));
  const std::vector<std::pair<std::string, std::string>> ranges = {{"*", ""},
                                                                   {"^0.2.3", ">=0.2.3,<0.3"},
                                                                   {"^0.0", ">=0.0,<0.1"},
                                                                   {"~1.2.3", ">=1.2.3,<1.3"},
                                                                   {"~1", ">=1,<2"},
                                                                   {"~=1.2", "~=1.2"},
                                                                   {"1.*", "==1.*"},
                                                                   {">= 1 < 2", ">=1,<2"},
                                                                   {"^1 || ^2", ">=2,<3"}};
  for (const auto& [poetry, pip] : ranges) EXPECT_EQ(range_from_poetry(poetry), pip);
}

TEST_F(RequirementsFile, NamesTheLineOfAMistake) {
  for (const char* text :
       {"\n[.", "\na = é", "\nproject.dependencies = 'a'", "\nproject.dependencies = [1]"}) {
    EXPECT_TRUE(listed("p.toml", text).at(0).starts_with("$/p.toml:2: ")) << text;
  }
  EXPECT_EQ(listed("e.yml", "name: a"), Strings{"$/e.yml:1: `dependencies` is missing"});
  EXPECT_EQ(listed("setup.py", "pass"), Strings{"$/setup.py:1: this kind of file is not read"});
}

constexpr std::string_view kEnvironment =
    "name: x\ndependencies:\n  - python=3.11\n  - pip:\n    - a==1\n    - -e sub/ext\n    - -r more.txt\n";

TEST_F(RequirementsFile, ReadsThePipListOfACondaEnvironment) {
  write("more.txt", "b");
  EXPECT_EQ(listed("environment.yml", kEnvironment),
            (Strings{"3 python=3.11: it is a conda package", "5 a==1", "6 $/sub/ext", "$/more.txt:1 b"}));
}

TEST_F(RequirementsFile, ADamagedFileGivesPlainSpecsOrAnErrorWithItsPlace) {
  const Strings pieces = {"",  " ",  "\n", "\\", "#", ";", "@",    "-",    "[",    "]",   "{", "}",
                          "'", "\"", "=",  ".",  ",", "é", "\xFF", "\x1b", "${A}", "%0A", "1"};
  const std::vector<std::pair<std::string, std::string_view>> seeds = {
      {"pyproject.toml", kUvProject},
      {"pyproject.toml", kPoetryProject},
      {"e.yml", kEnvironment},
      {"r.txt",
       "a[b]>=1 ; os_name=='posix' \\\n --hash=x\n-e file:c#egg=c\n-c more.txt\nd @ git+https://e/f"}};
  write("more.txt", "a<2");
  std::mt19937 random(1);
  for (int round = 0; round < 1200; ++round) {
    const auto& [name, seed] = seeds[round % seeds.size()];
    std::string text(seed);
    for (size_t count = 1 + random() % 3; count > 0; --count) {
      const size_t at = random() % text.size();
      const size_t length = random() % 3;
      text.replace(at, length, pieces[random() % pieces.size()]);
    }
    SCOPED_TRACE(text);
    try {
      for (const auto& [where, spec, skipped] : read(name, text)) {
        ASSERT_EQ(spec.find_first_of("\n\x1b\xFF"), std::string::npos);
        ASSERT_TRUE(!skipped.empty() || !(spec.empty() || spec.starts_with('-') || contains(spec, "${A}")));
      }
    } catch (const InputError& error) {
      ASSERT_TRUE(std::string(error.what()).starts_with(folder_.path().string())) << error.what();
    }
  }
}

}  // namespace
}  // namespace wheelyard
