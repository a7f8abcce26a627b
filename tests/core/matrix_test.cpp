#include <random>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "core/plan/plan.hpp"

namespace wheelyard {
namespace {

constexpr const char* kAxes = "axes: {torch: 2.6, python: 3.12, arch: x86_64}\n";

class MatrixFile : public testing::Test {
 protected:
  MatrixFile() { write_file(folder / "src/fix.diff", "--- a\n"); }

  Matrix read(const std::string& text) const { return parse_matrix(text, folder / "m.yaml"); }

  std::string complaint(const std::string& text) const {
    try {
      read(text);
      return "none";
    } catch (const InputError& error) {
      return replace_all(replace_all(error.sentence(), folder.path().string() + "/", ""),
                         folder.path().string(), "HERE");
    }
  }

  // The complaint about a package whose other keys start on line 5.
  std::string package_complaint(const std::string& keys) const {
    return complaint(std::string(kAxes) + "packages:\n  - name: a\n    versions: [1]\n    " + keys + "\n");
  }

  TempDir folder;
};

#define EXPECT_STARTS(text, start) EXPECT_EQ((text).substr(0, std::string_view(start).size()), start)

constexpr const char* kEveryKey = R"(
axes:
  torch: [2.10, 2.6.0]
  cuda: [cu124, 13.0, CPU]
  python: [3.10, cp313t]
  cxx11abi: TRUE
  arch: [arm64, amd64]
gpus: [sm_90, 9.0+PTX, "8.0;8.6"]
on_demand: yes
packages:
  - name: Flash_Attn
    versions: [2.10, Latest]
  - name: my-kernels
    versions: 1.2
    source: {git: "https://example.org/k.git", ref: v1.2, subdir: ./ext/}
    axes: {python: 3.12}
    gpus: 8.9
    exclude: "2.11.*/cp312"
    env: {A: 010, B: TRUE, C: ""}
    system: [libaio, "cmake>=3.28"]
    requires: ["Setup_Tools [core] >= 70, <82"]
    patches: src/fix.diff
    toolchain: {cuda: 12.9, gcc: 13}
    links_torch: false
    test: python -c "import k"
    gpu_test: |
      one
      two
)";

void expect_every_key(const Matrix& matrix) {
  EXPECT_TRUE(matrix.on_demand);
  EXPECT_EQ(spellings(matrix.defaults.axes.torch), (Strings{"2.6.0", "2.10"}));
  EXPECT_EQ(spellings(matrix.defaults.axes.cuda), (Strings{"cpu", "cu124", "cu130"}));
  EXPECT_EQ(spellings(matrix.defaults.axes.python), (Strings{"cp310", "cp313t"}));
  EXPECT_EQ(matrix.defaults.axes.cxx11abi, std::vector{true});
  EXPECT_EQ(matrix.defaults.axes.arch, (std::vector{Arch::x86_64, Arch::aarch64}));

  const Package& flash = matrix.packages.at(0);
  EXPECT_EQ(flash.name.str(), "flash-attn");
  EXPECT_EQ(spellings(flash.versions), Strings{"2.10"});
  EXPECT_TRUE(flash.latest);
  EXPECT_EQ(spellings(flash.gpus), (Strings{"8.0", "8.6", "9.0+PTX"}));

  const Package& own = matrix.packages.at(1);
  EXPECT_EQ(spellings(own.axes.python), Strings{"cp312"});
  EXPECT_EQ(own.axes.cuda, matrix.defaults.axes.cuda);
  EXPECT_EQ(spellings(own.gpus), Strings{"8.9"});
  EXPECT_EQ(own.exclude, Strings{"2.11.*/cp312"});
  const BuildSettings& settings = own.settings;
  EXPECT_EQ(settings.source, (Source{Source::Kind::git, "https://example.org/k.git", "v1.2", "ext"}));
  EXPECT_EQ(settings.env, (Environment{{"A", "010"}, {"B", "TRUE"}, {"C", ""}}));
  EXPECT_EQ(settings.system, (Strings{"libaio", "cmake>=3.28"}));
  EXPECT_EQ(settings.requirements, Strings{"setup-tools[core]>=70,<82"});
  EXPECT_EQ(settings.patches.at(0).text, "--- a\n");
  EXPECT_EQ(settings.toolkit, (Cuda{12, 9}));
  EXPECT_EQ(settings.gcc, 13);
  EXPECT_EQ(settings.links_torch, false);
  EXPECT_EQ(settings.test, R"(python -c "import k")");
  EXPECT_EQ(settings.gpu_test, "one\ntwo");
}

TEST_F(MatrixFile, ReadsEveryKey) {
  expect_every_key(read(kEveryKey));
}

TEST_F(MatrixFile, ReadsWhatEditorsSave) {
  expect_every_key(read("\xEF\xBB\xBF" + replace_all(kEveryKey, "\n", "\r\n")));
  expect_every_key(read(replace_all(kEveryKey, "\n", "\r")));
  expect_every_key(read(std::string("---") + kEveryKey + "---\n"));
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string_view(kEveryKey)) utf16 += {c, '\0'};
  expect_every_key(read(utf16));
}

TEST_F(MatrixFile, ResolvesAnchorsAndMergeKeys) {
  const Matrix matrix = read(R"(
x-first: &first {env: {A: first}, test: first}
x-second: &second {env: {A: second}, system: [libaio], test: second}
packages:
  - {name: a, test: own, <<: [*first, *second]}
)");
  const BuildSettings& settings = matrix.packages.at(0).settings;
  EXPECT_EQ(settings.test, "own");
  EXPECT_EQ(settings.env.at("A"), "first");
  EXPECT_EQ(settings.system, Strings{"libaio"});
}

TEST_F(MatrixFile, FindsSourcesFromItsOwnFolder) {
  const auto source = [&](const std::string& text) {
    return read(std::string(kAxes) + "packages: {name: a, versions: 1, source: " + text + "}")
        .packages.at(0)
        .settings.source;
  };
  EXPECT_EQ(source("{path: ./src/}").location, folder / "src");
  EXPECT_EQ(source("{git: src}").location, folder / "src");
  EXPECT_EQ(source("{git: 'git@example.org:a/b.git'}").location, "git@example.org:a/b.git");
  EXPECT_EQ(source("{url: 'https://example.org/a.tgz', sha256: " + std::string(64, 'A') + "}").sha256,
            std::string(64, 'a'));
}

TEST_F(MatrixFile, NamesTheNearestSpelling) {
  EXPECT_EQ(complaint("\npakages: []"), R"(m.yaml:2: unknown key "pakages"; did you mean `packages`?)");
  EXPECT_EQ(complaint("python: 3.12"), "m.yaml:1: `python` is an axis; put it under `axes`");
  EXPECT_EQ(complaint("packages: [{name: a, shortcuts: pruned}]"),
            "m.yaml:1: `shortcuts` has a name without true or false; write `shortcuts: {pruned: false}` to "
            "turn it off");
  EXPECT_EQ(complaint("on_demand: ture"),
            R"(m.yaml:1: "on_demand" needs true or false, but has "ture"; did you mean true?)");
  EXPECT_EQ(
      complaint("axes:\n  arch:\n    - x86_64\n    - aarch46"),
      R"(m.yaml:4: "aarch46" is not a known CPU; the nearest is aarch64; the choices are x86_64, aarch64)");
  EXPECT_EQ(
      complaint("axes: {torch: 2.5.2}"),
      R"(m.yaml:1: "2.5.2" is not a known torch release; the nearest is 2.5.1; the choices are 2.5.0, 2.5.1; )"
      "a newer one can be added under `flavours`");
  EXPECT_STARTS(complaint("axes: {python: 3.1}"),
                R"(m.yaml:1: "3.1" is not a known Python; the nearest is 3.10;)");
  EXPECT_STARTS(complaint("axes: {python: 3.12.4}"),
                R"(m.yaml:1: "3.12.4" is not a known Python; the nearest is 3.12;)");
  EXPECT_STARTS(complaint("axes: {cuda: 13}"),
                R"(m.yaml:1: "13" is not a known CUDA release; the nearest is 13.0;)");
  EXPECT_STARTS(complaint("gpus: 9"),
                R"(m.yaml:1: "9" is not a known compute capability; the nearest is 9.0;)");
  EXPECT_EQ(complaint("axes:\n  python: 3.11, 3.12"),
            R"(m.yaml:2: "3.11, 3.12" is not a known Python; write a list as [A, B])");
  EXPECT_EQ(
      complaint("axes: {torch: 2.6.0+cu124}"),
      R"(m.yaml:1: "2.6.0+cu124" names more than a torch release; write 2.6.0 here, and its CUDA under `cuda`; )"
      "conda-forge's torch, and an image's, go under `flavours`");
  EXPECT_STARTS(package_complaint("exclude: ['*/cp321']"),
                R"(m.yaml:5: "cp321" in "*/cp321" matches no torch build; did you mean the Python cp3)");
}

TEST_F(MatrixFile, ExplainsBrokenYaml) {
  EXPECT_STARTS(complaint(""), "m.yaml:1: `packages` is missing");
  EXPECT_STARTS(complaint("gpus: 8.0\npackages: []\ngpus: 9.0"),
                R"(m.yaml:3: the key "gpus" is already on line 1)");
  EXPECT_EQ(complaint("axes:\n\ttorch: 2.6\n"),
            "m.yaml:2: this line is indented with a tab; indent with spaces");
  EXPECT_STARTS(complaint("axes:\n  torch: [2.6\n  python: [3.12]\n"),
                "m.yaml:2: a bracket on this line is not closed");
  EXPECT_STARTS(package_complaint("test: \"true\n  - name: b"),
                "m.yaml:5: a quote on this line, or just below, is never closed");
  EXPECT_STARTS(package_complaint("exclude: [*/cp312]"), "m.yaml:5: YAML reads a leading * as an alias");
  EXPECT_STARTS(package_complaint("test: ! false"), "m.yaml:5: YAML reads a leading ! as a tag");
  EXPECT_STARTS(package_complaint("test: caf\xE9"), "m.yaml:5: this is not UTF-8 text");
  EXPECT_STARTS(complaint("packages: []\n---\npackages: []"), "m.yaml:3: a second YAML document");
  EXPECT_STARTS(complaint("packages: &a [*a]"), "m.yaml:1: this alias stands inside its own anchor");
  EXPECT_STARTS(complaint("on_demand: no\ngpus:\u00A09.0\npackages: []"),
                "m.yaml:2: this line has a no-break space");
  EXPECT_STARTS(complaint(","), "m.yaml:1: this is not valid YAML");
}

TEST_F(MatrixFile, RefusesSettingsThatCannotWork) {
  const std::pair<const char*, const char*> cases[] = {
      {"requires: [--index-url=x]", R"("--index-url=x" is not a package's name with a version range)"},
      {"system: [-c]", R"("-c" is not a conda-forge package)"},
      {"system: ['other::libaio']", R"("other::libaio" is not a conda-forge package)"},
      {"env: {A-B: 1}", R"("A-B" is not a variable's name)"},
      {"env: {A: }", R"("A" needs a value, but has nothing)"},
      {"env: [A=1]", R"("env" needs keys and values, but has a list)"},
      {"patches: [gone.diff]", R"(there is no file "gone.diff"; a relative path starts at HERE)"},
      {"source: {path: gone}", R"(there is no folder "gone")"},
      {"source: {path: src, ref: v1}", "`ref` does not go with `path`"},
      {"source: {url: 'https://example.org/a.tgz'}", "`sha256` is missing"},
      {"source: {git: 'ext::sh'}", "`git` is not a repository's address"},
      {"source: {git: src, ref: --force}", R"("--force" is not a git ref)"},
      {"source: {git: src, subdir: a/../..}", R"("a/../.." is outside the source)"},
      {"toolchain: {cuda: 12.1, gcc: 13}", "CUDA 12.1 does not accept gcc 13; use gcc 12 or older"},
      {"axes: {cuda: []}", "`cuda` is empty"},
      {"exclude: cp312", R"("cp312" is not a glob over FLAVOUR/PYTHON/ARCH)"},
  };
  for (const auto& [keys, cause] : cases) {
    const std::string start = std::string("m.yaml:5: ") + cause;
    EXPECT_STARTS(package_complaint(keys), start);
  }
  EXPECT_STARTS(complaint("packages: {name: a, versions: 1}"),
                "m.yaml:1: a has versions, but there is no `torch` axis");
  EXPECT_STARTS(complaint("packages: {name: a, source: {path: src}}"),
                "m.yaml:1: a has a `source`, but there is no `torch` axis");
  EXPECT_STARTS(complaint("packages: {name: a, versions: [1, 2], source: {path: src}}"),
                "m.yaml:1: a has a `source`, so it has exactly one");
  EXPECT_STARTS(package_complaint("\n  - {name: A, versions: 1.0}"),
                "m.yaml:6: a 1.0 is already listed at m.yaml:3");
}

TEST_F(MatrixFile, NeverEchoesCredentials) {
  for (const char* keys : {"requires: ['a @ URL']", "system: ['URL']", "source: 'URL'",
                           "source: {url: 'URL x'}", "source: {git: 'xURL'}", "source: {path: 'URL'}",
                           "source: {'URL': 1}", "gpus: 'URL'", "exclude: 'URL'", "env: 'URL'"}) {
    const std::string said = package_complaint(replace_all(keys, "URL", "https://me:s3cret@example.org/a"));
    EXPECT_STARTS(said, "m.yaml:5: ");
    EXPECT_FALSE(contains(said, "s3cret")) << said;
  }
}

TEST_F(MatrixFile, HoldsItsLimits) {
  EXPECT_STARTS(complaint(std::string((1 << 20) + 1, '#')), "m.yaml:1: the file is over the limit of 1 MiB");
  EXPECT_STARTS(complaint("a: " + std::string(5000, '[')),
                "m.yaml:1: the nesting is over the limit of 32 levels");
  std::string wide = "x-0: &a0 [1]\n";
  std::string deep = wide;
  for (int i = 1; i < 40; ++i) {
    const std::string key = "x-" + std::to_string(i) + ": &a" + std::to_string(i);
    const std::string alias = "*a" + std::to_string(i - 1);
    wide += key + " [" + join(Strings(10, alias), ", ") + "]\n";
    deep += key + " [" + alias + "]\n";
  }
  EXPECT_STARTS(complaint(wide), "m.yaml:7: with its aliases expanded, the file is over the limit of 1 MiB");
  EXPECT_STARTS(complaint(deep), "m.yaml:32: the nesting is over the limit");
}

TEST_F(MatrixFile, GivesAPlanOrALineForAnyDamage) {
  constexpr std::string_view kBytes = "[]{}:,-&*!|>'\"#? \t\n\r019a.\xff";
  std::mt19937 random(1);
  int planned = 0;
  for (int round = 0; round < 400; ++round) {
    std::string text = kEveryKey;
    const size_t at = random() % text.size();
    const size_t removed = random() % 4;
    text.replace(at, removed, 1, kBytes[random() % kBytes.size()]);
    try {
      const Plan plan(read(text), {});
      ++planned;
    } catch (const InputError& error) {
      EXPECT_TRUE(contains(error.what(), "m.yaml:") && !error.hint().empty()) << error.sentence();
    }
  }
  EXPECT_GT(planned, 10);
}

TEST_F(MatrixFile, AddsFlavoursToTheCatalogue) {
  write_file(folder / "torch-2.6.0+own-cp312-cp312-linux_aarch64.whl", "");
  const Catalogue catalogue = read(R"(
torch_index: https://example.org/whl/{cuda}
flavours:
  - {flavour: 2.99.0+cu139, python: 3.30, gpus: [9.0, 19.0]}
  - {flavour: 2.6.0+cu126, default: true, arch: x86_64, index: "https://example.org/own"}
  - {flavour: 2.6.0+cu128, cxx11abi: false, wheels: torch-2.6.0+own-cp312-cp312-linux_aarch64.whl}
axes: {torch: 2.99, cuda: 13.9, python: 3.30}
packages:
)")
                                  .catalogue;
  const auto find = [&](const char* flavour, Arch arch) {
    return catalogue.find(Flavour::parse(flavour).value(), arch);
  };

  const TorchBuild& newer = *find("2.99.0+cu139", Arch::aarch64);
  EXPECT_TRUE(newer.is_default && newer.cxx11abi);
  EXPECT_EQ(newer.origin.index, "https://example.org/whl/cu139");
  EXPECT_TRUE(catalogue.find(Cuda{13, 9})->targets({190}) && catalogue.find(Cuda{13, 9})->targets({75}));

  EXPECT_TRUE(find("2.6.0+cu126", Arch::x86_64)->is_default);
  EXPECT_FALSE(find("2.6.0+cu124", Arch::x86_64)->is_default);
  EXPECT_EQ(find("2.6.0+cu126", Arch::x86_64)->origin.index, "https://example.org/own");
  EXPECT_EQ(find("2.6.0+cu126", Arch::x86_64)->pythons.front().str(), "cp39");

  const TorchBuild& own = *find("2.6.0+cu128", Arch::aarch64);
  EXPECT_EQ(spellings(own.pythons), Strings{"cp312"});
  EXPECT_EQ(own.origin.wheels.at(Python{12}).file, folder / "torch-2.6.0+own-cp312-cp312-linux_aarch64.whl");
  EXPECT_FALSE(own.cxx11abi || own.is_default);
  EXPECT_EQ(find("2.6.0+cu128", Arch::x86_64), nullptr);

  const std::string wheels = ", wheels: torch-2.6.0+own-cp312-cp312-linux_aarch64.whl}";
  EXPECT_TRUE(contains(complaint("flavours: {flavour: 2.7.0+cu128" + wheels), "is not torch 2.7.0"));
  EXPECT_STARTS(complaint("flavours: {flavour: 2.6.0+cu128, python: 3.11" + wheels),
                "m.yaml:1: no wheel is for Python 3.11");
  EXPECT_STARTS(complaint("flavours: {flavour: 1.12.1+cu116}"), "m.yaml:1: CUDA 11.6 is too old");
}

TEST(Recipes, RefineEachOtherByVersion) {
  const Recipes recipes(R"(
default: {cuda_env: {FORCE_CUDA: 1}}
a:
  - {versions: ">=1", env: {A: 1, B: 1}, requires: [old], cpu_minutes: 3}
  - {versions: ">=2", env: {B: 2}, requires: [new], torch: ">=2.9"}
)",
                        "r.yaml");
  const auto find = [&](const char* name, const char* version) {
    return recipes.find(PackageName::parse(name).value(), Version::parse(version).value());
  };
  EXPECT_EQ(find("a", "1").requirements, Strings{"old"});
  EXPECT_EQ(find("a", "2").requirements, Strings{"new"});
  EXPECT_EQ(find("a", "2").env, (Environment{{"A", "1"}, {"B", "2"}}));
  EXPECT_EQ(find("a", "2").cpu_minutes, 3);
  EXPECT_EQ(find("a", "2").torch.str(), ">=2.9");
  EXPECT_TRUE(find("a", "2").cuda_env.empty());
  EXPECT_EQ(find("a", "0.9").cuda_env.at("FORCE_CUDA"), "1");
  EXPECT_EQ(find("b", "1").cuda_env.at("FORCE_CUDA"), "1");
  EXPECT_THROW(Recipes("a: {module: x}", "r.yaml"), InputError);
  EXPECT_THROW(Recipes("a: {versions: '<0', torch: 2.6}", "r.yaml"), InputError);
}

TEST(Recipes, HaveADigestThatFollowsTheirValuesAndNotTheirLayout) {
  const auto digest = [](std::string_view text) {
    return Recipes(text, "r.yaml").find(*PackageName::parse("a"), *Version::parse("1")).shipped_digest;
  };
  const std::string plain = digest("a: {env: {A: b}}");
  EXPECT_EQ(digest("a:\n  - env:  # why\n      A: b\n  - {versions: '>1', system: c}\nb: {system: c}"),
            plain);
  EXPECT_NE(digest("a: {env: {A: c}}"), plain);
  EXPECT_NE(digest("a: {cuda_env: {A: b}}"), plain);
}

TEST(TorchOrigin, FollowsTheContentOfOwnWheelsAndTheAddressOfAnIndexButNoPassword) {
  const TempDir folder;
  const auto key = [&](const std::string& origin, std::string_view bytes = "") {
    write_file(folder / "torch-2.6.0-cp312-cp312-linux_x86_64.whl", bytes);
    const Matrix matrix =
        parse_matrix("packages: []\nflavours: [{flavour: 2.6.0+cu124, " + origin + "}]", folder / "m.yaml");
    return matrix.catalogue.find(*Flavour::parse("2.6.0+cu124"), Arch::x86_64)->origin.key(Python{12});
  };
  const std::string own = "wheels: torch-2.6.0-cp312-cp312-linux_x86_64.whl";
  EXPECT_EQ(key("default: true"), "release");
  EXPECT_EQ(key(own, "a"), key(own, "a"));
  EXPECT_NE(key(own, "a"), key(own, "b"));
  EXPECT_EQ(key("index: 'https://me:secret@example.org/a'"), key("index: 'https://example.org/a'"));
  EXPECT_NE(key("index: 'https://example.org/b'"), key("index: 'https://example.org/a'"));
}

}  // namespace
}  // namespace wheelyard
