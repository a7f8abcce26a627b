// Reading and retagging.
#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "tests/support/wheel_files.hpp"
#include "wheel/archive/metadata.hpp"
#include "wheel/libraries.hpp"
#include "wheel/retag.hpp"
#include "wheel/tags.hpp"

namespace wheelyard::wheel_tests {
namespace {

class WheelFiles : public testing::Test {
 protected:
  Path make(const Files& files, const std::string& name = kPlainName) {
    return write_zip(folder / name, completed(files));
  }
  WheelContents read(const Files& files, const std::string& name = kPlainName) {
    return read_wheel_contents(make(files, name));
  }

  // Replaces the first `from` in the file's bytes, or each one.
  static Path patched(const Path& file, const std::string& from, const std::string& to, bool each) {
    std::string bytes = read_file(file, 1 << 20);
    write_file(file, each ? replace_all(bytes, from, to) : bytes.replace(bytes.find(from), from.size(), to));
    return file;
  }

  static testing::AssertionResult is_refused(const Path& wheel, std::string_view words) {
    try {
      read_wheel_contents(wheel);
    } catch (const InputError& error) {
      if (contains(error.what(), words) && contains(error.what(), wheel.filename().string()))
        return testing::AssertionSuccess();
      return testing::AssertionFailure() << error.what();
    }
    return testing::AssertionFailure() << "it was accepted";
  }

  Path retag(const Path& wheel, const char* flavour = "2.6.0+cu124", const char* into = "out") {
    return retag_wheel(wheel, read_wheel_contents(wheel),
                       {*Flavour::parse(flavour), false, 17,
                        /*on_package_index=*/std::string_view(flavour) == "2.6.0+cu124"},
                       folder / into);
  }

  Strings requirements_after(const Strings& before, const char* flavour = "2.6.0+cu124") {
    static const std::string extension = link({.links = {"libc10.so"}});
    Fields metadata(kPlainMetadata);
    metadata.set("Requires-Dist", before);
    return read_wheel_contents(
               retag(make({{"x.so", extension}, {kDistInfo + "METADATA", metadata.str()}}), flavour))
        .requires_dist;
  }

  TempDir folder;
};

TEST_F(WheelFiles, RefusesMembersThatEscapeOrCollide) {
  for (const char* path :
       {"../x.py", "/etc/x", "a/../../x", "a\\b", "a//b", "demo-1.0.data/scripts/../../x"}) {
    EXPECT_TRUE(is_refused(make({{path, ""}}), "could escape")) << path;
  }
  EXPECT_TRUE(is_refused(make({{"demo-1.0.data/elsewhere/x", ""}}), "in none of purelib"));
  EXPECT_TRUE(is_refused(make({{"other-1.0.data/scripts/x", ""}}), "is not named after"));
  EXPECT_TRUE(is_refused(make({{"demo-1.0.data/scripts/python3", ""}}), "replace the interpreter"));
  EXPECT_TRUE(is_refused(make({{"x.py", ""}, {"demo-1.0.data/platlib/x.py", ""}}), "two members"));
  EXPECT_TRUE(is_refused(make({{"a", ""}, {"a.py", ""}, {"a/b", ""}}), "two members"));
  EXPECT_TRUE(is_refused(make({{kDistInfo + "entry_points.txt", "[console_scripts]\r\n../x = a:b\r\n"}}),
                         "entry point"));
  EXPECT_NO_THROW(
      read({{kDistInfo + "entry_points.txt", "[mime]\ntext/x = a:b\n[gui_scripts]\npython-x = a:b\n"}}));
}

TEST_F(WheelFiles, RefusesAnArchiveThatReadsTwoWays) {
  const Files files{{"one.py", "first"}, {"two.py", "other"}};
  EXPECT_TRUE(is_refused(patched(make(files), "two.py", "one.py", true), "\"one.py\" is in it twice"));
  EXPECT_TRUE(is_refused(patched(make(files), "PK\3\4", "PK\3\5", false), "disagree"));
  EXPECT_TRUE(is_refused(patched(make({{"a.py", ""}}), "a.pyPK", "b.pyPK", false), "disagree"));
  EXPECT_TRUE(is_refused(patched(make(files), "first", "FIRST", false), "\"one.py\" is damaged"));
  const Member symlink{.system = 3, .attributes = 0120777U << 16};
  EXPECT_TRUE(is_refused(write_zip(folder / kPlainName, completed(files), symlink), "symbolic link"));
  write_file(folder / kPlainName, "<html>404</html>");
  EXPECT_TRUE(is_refused(folder / kPlainName, "cannot open"));
}

TEST_F(WheelFiles, HoldsMembersToRecord) {
  const auto changed = [&](const std::string& path, const std::optional<std::string>& bytes) {
    Files files = completed({{"x.py", "abc"}});
    files[path] = bytes.value_or("");
    if (!bytes) files.erase(path);
    return write_zip(folder / kPlainName, files);
  };
  EXPECT_TRUE(is_refused(changed("x.py", "abd"), "the SHA-256 that RECORD gives"));
  EXPECT_TRUE(is_refused(changed("x.py", "abcd"), "the size that RECORD gives"));
  EXPECT_TRUE(is_refused(changed("x.py", std::nullopt), "which is not in the archive"));
  EXPECT_TRUE(is_refused(changed("y.py", ""), "RECORD does not list \"y.py\""));
  EXPECT_TRUE(is_refused(changed(kDistInfo + "RECORD", "x.py,,\n"), "no SHA-256 for"));
  EXPECT_TRUE(is_refused(changed(kDistInfo + "RECORD", std::nullopt), "it has no"));
}

TEST_F(WheelFiles, HoldsTheNameToMetadata) {
  EXPECT_TRUE(is_refused(make({}, "other-1.0-py3-none-any.whl"), "METADATA says \"demo\""));
  EXPECT_TRUE(is_refused(make({}, "demo-1.1-py3-none-any.whl"), "METADATA says \"1.0\""));
  EXPECT_TRUE(is_refused(make({{"more-1.0.dist-info/METADATA", ""}}), "2 .dist-info folders"));
  EXPECT_TRUE(
      is_refused(make({{kDistInfo + "METADATA", kPlainMetadata + "Version: 2\n"}}), "2 Version fields"));
  EXPECT_TRUE(
      is_refused(write_zip(folder / kPlainName, completed({}, "demo-2.0.dist-info/")), "is not named after"));
  EXPECT_TRUE(is_refused(make({}, "demo-1.0-py3-none-any (1).whl"), "is not the name of a wheel"));
  for (const std::string version : {"1.0.0", "1.0%2Bcu12", "1.0+cu13torch2.12.0+cu130cxx11abiTRUE"}) {
    EXPECT_EQ(retag(make({}, "Demo-" + version + "-py3-none-any.whl")).filename(),
              "demo-1.0-17cu124torch2.6.0cxx11abiFALSE-py3-none-any.whl");
  }
}

TEST_F(WheelFiles, RefusesWhatIsPastALimit) {
  EXPECT_TRUE(
      is_refused(make({{kDistInfo + "METADATA", std::string(kMaxMetadataSize + 1, ' ')}}), "over the limit"));
  const auto with_number = [&](const std::string& record, size_t offset) {
    std::string bytes = read_file(make({}), 1 << 20);
    put<std::uint32_t>(bytes, bytes.find(record) + offset, 1 << 30);
    write_file(folder / kPlainName, bytes);
    return folder / kPlainName;
  };
  EXPECT_TRUE(is_refused(with_number("PK\1\2", 24), "100 times its size"));
  EXPECT_TRUE(is_refused(with_number("PK\5\6", 12), "list of members is over the limit"));
}

TEST_F(WheelFiles, NamesOnlyModulesThatPythonCanImport) {
  const std::string module = link(python_module("_C"));
  const std::map<std::string, std::pair<std::string, std::string>> cases{
      {"_C.cpython-312-x86_64-linux-gnu.so", {module, "_C"}},
      {"a/b/_C.abi3.so", {module, "a.b._C"}},
      {"demo-1.0.data/platlib/c/_C.so", {module, "c._C"}},
      {"demo-1.0.data/data/lib/_C.so", {module, ""}},
      {"demo.libs/_C.so", {module, ""}},
      {"a/renamed.so", {module, ""}},
      {"a/libplain.so.1", {link({.defines = {"f"}}), ""}},
      {"a/_scatter_cuda.so", {link({.defines = {"PyInit__scatter_cuda"}}), ""}},
  };
  Files files{{"tool.py", ""}, {"pkg/sub/x.py", ""}, {"notes.txt", ""}};
  for (const auto& [path, entry] : cases) files[path] = entry.first;
  const WheelContents wheel = read(files);
  ASSERT_EQ(wheel.binaries.size(), cases.size());
  for (const Binary& binary : wheel.binaries)
    EXPECT_EQ(binary.module, cases.at(binary.path).second) << binary.path;
}

TEST_F(WheelFiles, SurvivesDamagedBinaries) {
  const std::string sound = link({.needs = {"cudaMalloc"},
                                  .links = {"libc.so.6@GLIBC_2.17"},
                                  .device_code = fatbin({"sm_90"}),
                                  .flags = "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096"});
  std::mt19937 random(4);
  Files files;
  for (int i = 0; i < 400; ++i) {
    std::string& bytes = files[fmt::format("{}.so", i)] = sound;
    for (int edit = 0; edit < 100; ++edit)
      bytes[20 + random() % (bytes.size() - 20)] = static_cast<char>(random());
  }
  const WheelContents wheel = read(files);
  EXPECT_EQ(wheel.binaries.size(), files.size());
  EXPECT_GT(
      std::ranges::count_if(wheel.binaries, [](const Binary& binary) { return !binary.damage.empty(); }), 10);
}

TEST_F(WheelFiles, ListsForeignLibraries) {
  const WheelContents wheel =
      read({{"x.so", link({.links = {"libm.so.6", "libtorch.so", "libcudart.so.12", "libcuda.so.1",
                                     "libgomp.so.1", "libown.so", "libaio.so.1"}})},
            {"demo.libs/libown.so", link({})}});
  EXPECT_EQ(foreign_libraries(wheel), Strings{"libaio.so.1"});
  const auto is_kept_out = [&](const std::string& soname) {
    return std::ranges::any_of(never_bundled(wheel),
                               [&](const std::string& glob) { return glob_matches(glob, soname); });
  };
  for (const char* soname :
       {"libtorch.so", "libcudart.so.12", "libcuda.so.1", "libnccl.so.2", "libgomp.so.1"}) {
    EXPECT_TRUE(is_kept_out(soname)) << soname;
  }
  EXPECT_FALSE(is_kept_out("libaio.so.1"));
}

TEST_F(WheelFiles, ReadsThePlatformTagFromSymbolVersions) {
  const auto tag_of = [&](const std::string& elf) {
    return platform_tag(read({{"x.so", elf}}, "demo-1.0-py3-none-any.whl"));
  };
  EXPECT_EQ(tag_of(link({.links = {"libc.so.6@GLIBC_2.2.5"}})), "manylinux_2_28_x86_64");
  EXPECT_EQ(tag_of(link({.links = {"libm.so.6@GLIBC_2.29"}})), "manylinux_2_29_x86_64");
  EXPECT_EQ(tag_of(link({.links = {"libstdc++.so.6@GLIBCXX_3.4.29"}})), "manylinux_2_34_x86_64");
  EXPECT_EQ(tag_of(link({.links = {"libstdc++.so.6@CXXABI_1.3.99"}})), "linux_x86_64");
  EXPECT_EQ(tag_of(link({.links = {"libc.so.6@GLIBC_PRIVATE"}})), "linux_x86_64");
  const std::string gcc_11 = link({.links = {"libgcc_s.so.1@GCC_11.0"}});
  EXPECT_EQ(tag_of(gcc_11), "manylinux_2_35_x86_64");
  EXPECT_EQ(tag_of(for_aarch64(gcc_11)), "manylinux_2_34_aarch64");
  EXPECT_EQ(tag_of("not a binary"), "any");
}

TEST_F(WheelFiles, RetaggingDropsALocalVersionEverywhereAndIsIdempotent) {
  const std::string local = "demo-1.0+cu12.dist-info/";
  const Files files =
      completed({{local + "METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1.0+cu12\n\nText.\n"},
                 {"demo-1.0+cu12.data/scripts/tool", "#!python\n"},
                 {"empty", ""},
                 {"x.so", link({.links = {"libtorch.so"}})}},
                local);
  const Member executable{.deflated = true, .system = 3, .attributes = 0100755U << 16};
  const Path once =
      retag(write_zip(folder / "demo-1.0+cu12-py2.py3-none-any.whl", files, executable), "2.6.0+cpu");
  EXPECT_EQ(once.filename(), "demo-1.0-17cputorch2.6.0cxx11abiFALSE-py2.py3-none-manylinux_2_28_x86_64.whl");
  EXPECT_EQ(read_wheel_contents(once).metadata,
            "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\nRequires-Dist: torch==2.6.*\n\nText.\n");
  const ArchiveReader archive(once);
  EXPECT_EQ(archive.read(*archive.find(kDistInfo + "WHEEL"), 1000),
            "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py2-none-manylinux_2_28_x86_64\n"
            "Tag: py3-none-manylinux_2_28_x86_64\nBuild: 17cputorch2.6.0cxx11abiFALSE\n\n");
  EXPECT_EQ(archive.members().front().path, "demo-1.0.data/scripts/tool");
  EXPECT_EQ(archive.members().front().attributes, executable.attributes);
  EXPECT_EQ(archive.members().back().path, kDistInfo + "RECORD");
  EXPECT_TRUE(read_file(retag(once, "2.6.0+cpu", "again"), 1 << 20) == read_file(once, 1 << 20));
}

TEST_F(WheelFiles, RetaggingPinsTorchAndKeepsItInstallable) {
  EXPECT_EQ(requirements_after({"torch>=2.1", "einops"}), (Strings{"torch>=2.1", "einops", "torch==2.6.*"}));
  EXPECT_EQ(requirements_after({"torch==2.5.*", "torchvision==0.21.*"}),
            (Strings{"torchvision==0.21.*", "torch==2.6.*"}));
  EXPECT_EQ(requirements_after({"torch (==2.6.0+cu124)"}), (Strings{"torch==2.6.0", "torch==2.6.*"}));
  EXPECT_EQ(requirements_after({"torch==2.6.0+cu126"}, "2.6.0+cu126"),
            (Strings{"torch==2.6.0+cu126", "torch==2.6.*"}));
  EXPECT_EQ(requirements_after({"torch"}, "2.14.0a0+cu130"), Strings{"torch"});
  EXPECT_EQ(read_wheel_contents(retag(make({{"x.so", link({})}}))).requires_dist, Strings{});
}

}  // namespace
}  // namespace wheelyard::wheel_tests
