// Each test breaks a sound wheel in one way, and expects that check alone to fail.
#include "wheel/gate/gate.hpp"

#include <utility>

#include <gtest/gtest.h>

#include "tests/support/wheel_files.hpp"

namespace wheelyard::wheel_tests {
namespace {

const std::string kOldAbi = "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs";
const std::string kNewAbi = "_ZNK5torch8autograd4Node4nameB5cxx11Ev";

// A torch 2.6.0+cu124 in miniature, and a dependency.
const Path& site_packages() {
  static const TempDir folder;
  if (std::filesystem::is_empty(folder.path())) {
    write_file(folder / "torch/lib/libtorch.so", link({.links = {"libc10.so"}}));
    write_file(folder / "torch/lib/libc10.so", link({.defines = {kOldAbi}, .needs = {"_ZN3c104goneEv"}}));
    write_file(folder / "torch/lib/libgomp-a34b3233.so.1", link({.flags = "-Wl,-soname,libgomp.so.1"}));
    write_file(folder / "nvidia/cuda_runtime/lib/libcudart.so.12", link({.defines = {"cudaMalloc"}}));
    write_file(folder / "other.libs/libcudart.41118559.so.12", link({.defines = {"cudaLibraryLoadData"}}));
    write_file(folder / "core/libcore.so", link({.defines = {"_ZN2at4moreEv"}}));
    write_file(folder / "core/libscript.so", "INPUT(libcore.so)");
  }
  return folder.path();
}

class Gate : public testing::Test {
 protected:
  std::vector<Check> run() {
    if (!path.empty()) files[path] = edit(link(module));
    return run_gate(write_zip(folder / name, completed(files)), rules);
  }

  // "CHECK CAUSE" for each check with that result.
  std::string those_that(Check::Result result, const std::vector<Check>& checks) {
    Strings found;
    for (const Check& check : checks) {
      if (check.result != result) continue;
      found.push_back(check.cause ? check.name + " " + *check.cause : check.name);
      detail = check.detail;
    }
    return join(found, ", ");
  }
  std::string failures() { return those_that(Check::Result::failed, run()); }

  void ask_for(const Strings& gpus) {
    rules.gpus.clear();
    for (const std::string& gpu : gpus) rules.gpus.push_back(Gpu::parse(gpu).value());
  }

  TempDir folder;
  std::string name = "demo-1.0-cp312-cp312-manylinux_2_28_x86_64.whl";
  std::string path = "demo/_C.cpython-312-x86_64-linux-gnu.so";
  Files files{{"demo/__init__.py", ""}};
  Library module{.defines = {"PyInit__C"},
                 .needs = {"PyModule_Create2", kOldAbi, "cudaMalloc"},
                 .links = {"libtorch.so", "libcudart.so.12", "libc.so.6@GLIBC_2.28"},
                 .device_code = fatbin({"sm_80", "sm_90"}),
                 .flags = "'-Wl,-rpath,$ORIGIN/../demo.libs'"};
  std::function<std::string(std::string)> edit = [](std::string elf) { return elf; };
  GateRules rules{.flavour = Flavour::parse("2.6.0+cu124"),
                  .cxx11abi = false,
                  .gpus = {Gpu{86}, Gpu{90}},
                  .site_packages = site_packages()};
  std::string detail;
};

TEST_F(Gate, PassesASoundWheel) {
  rules.modules = {"demo/_C.*"};
  EXPECT_EQ(those_that(Check::Result::passed, run()),
            "archive, modules, cxx11abi, symbols, platform, libraries, device-code");
}

TEST_F(Gate, SkipsWhatItCannotKnow) {
  rules = {};
  EXPECT_EQ(those_that(Check::Result::skipped, run()), "cxx11abi, symbols, libraries, device-code");
}

TEST_F(Gate, FailsAVersionThatMetadataLacks) {
  name = replace_all(name, "1.0", "1.1");
  EXPECT_EQ(failures(), "archive wheel-inconsistent-version");
}

TEST_F(Gate, ThrowsForWhatIsNoWheel) {
  write_file(folder / name, "text");
  EXPECT_THROW(run_gate(folder / name, rules), InputError);
}

TEST_F(Gate, FailsAWheelWithoutCompiledCode) {
  path.clear();
  rules.gpus.clear();
  EXPECT_EQ(failures(), "modules built-without-cuda");
}

TEST_F(Gate, FailsAMissingModule) {
  rules.modules = {"demo/_*_cuda.so"};
  EXPECT_EQ(failures(), "modules built-without-cuda");
  EXPECT_EQ(detail, "no compiled module matches demo/_*_cuda.so; it holds demo._C");
}

TEST_F(Gate, FailsAnotherCpu) {
  edit = for_aarch64;
  EXPECT_EQ(failures(), "modules wheel-platform-mismatch");
  EXPECT_EQ(detail, path + " is for aarch64, not x86_64");
}

TEST_F(Gate, FailsAModuleForAnotherPython) {
  path = "demo/_C.cpython-311-x86_64-linux-gnu.so";
  EXPECT_EQ(failures(), "modules wheel-platform-mismatch");
  path = "demo/_C.abi3.so";
  EXPECT_EQ(failures(), "");
  name = replace_all(name, "cp312-cp312", "cp313-cp313t");
  EXPECT_EQ(failures(), "modules wheel-platform-mismatch");
}

TEST_F(Gate, FailsTagsForAnotherPython) {
  rules.python = Python{13};
  path = "demo/_C.so";
  EXPECT_EQ(failures(), "modules wheel-platform-mismatch");
}

TEST_F(Gate, FailsAnAbi3TagOnAModuleForOnePython) {
  name = replace_all(name, "cp312-cp312", "cp39-abi3");
  EXPECT_EQ(failures(), "modules wheel-platform-mismatch");
}

TEST_F(Gate, FailsABinaryThatIsCutShort) {
  files["demo/libhalf.so"] = link({}).substr(0, 1000);
  EXPECT_EQ(failures(), "modules unknown");
}

TEST_F(Gate, FailsTheOtherCxxAbi) {
  module.needs = {"PyModule_Create2", kNewAbi};
  EXPECT_EQ(failures(), "cxx11abi cxx11abi-mismatch, symbols cxx11abi-mismatch");
  rules.site_packages.reset();
  EXPECT_EQ(failures(), "cxx11abi cxx11abi-mismatch");
  rules.cxx11abi = true;
  EXPECT_EQ(failures(), "");
}

TEST_F(Gate, FailsASymbolThatThisTorchLacks) {
  module.needs.emplace_back("_ZN3c104goneEv");
  EXPECT_EQ(failures(), "symbols torch-version-mismatch");
  EXPECT_TRUE(contains(detail, path + " needs _ZN3c104goneEv")) << detail;
}

TEST_F(Gate, FailsASymbolOfANewerCudaEvenIfAnotherPackageBundlesIt) {
  module.needs.emplace_back("cudaLibraryLoadData");
  EXPECT_EQ(failures(), "symbols cuda-torch-mismatch");
}

TEST_F(Gate, AllowsSymbolsThatAreWeakOrItsOwnOrADependencys) {
  module.may_use = {"_ZN3c104goneEv"};
  module.needs.insert(module.needs.end(), {"_ZN2at3ownEv", "_ZN2at4moreEv"});
  files["demo/libown.so"] = link({.defines = {"_ZN2at3ownEv"}});
  EXPECT_EQ(failures(), "");
}

TEST_F(Gate, FailsADriverCallWithoutItsLink) {
  module.needs.emplace_back("cuTensorMapEncodeTiled");
  EXPECT_EQ(failures(), "symbols missing-link-library");
  module.links.emplace_back("libcuda.so.1");
  EXPECT_EQ(failures(), "");
}

TEST_F(Gate, FailsAGlibcAboveItsTag) {
  module.links.emplace_back("libm.so.6@GLIBC_2.29");
  EXPECT_EQ(failures(), "platform glibc-too-old");
  name = kPlainName;
  EXPECT_EQ(failures(), "");
  rules.glibc = 28;
  EXPECT_EQ(failures(), "platform glibc-too-old");
}

TEST_F(Gate, FailsALibstdcxxAboveItsTag) {
  module.links.emplace_back("libstdc++.so.6@GLIBCXX_3.4.29");
  EXPECT_EQ(failures(), "platform libstdcxx-too-old");
  EXPECT_EQ(detail, path + " needs GLIBCXX_3.4.29, which manylinux_2_28 lacks");
}

TEST_F(Gate, FailsAnRpathIntoTheBuild) {
  module.flags += " -Wl,-rpath,/opt/build/lib";
  EXPECT_EQ(failures(), "platform unknown");
  rules.is_foreign = true;
  EXPECT_EQ(failures(), "");
}

TEST_F(Gate, FailsALibraryThatNobodySupplies) {
  module.links.insert(module.links.end(), {"libcore.so", "libgomp.so.1", "libaio.so.1"});
  EXPECT_EQ(failures(), "libraries missing-system-dev");
  files["demo.libs/libaio.so.1"] = link({});
  EXPECT_EQ(failures(), "");
}

TEST_F(Gate, FailsACudaLibraryThatIsNotInstalled) {
  module.links.emplace_back("libcufile.so.0");
  EXPECT_EQ(failures(), "libraries missing-cuda-runtime-lib");
}

TEST_F(Gate, FailsAnotherCudaMajorEvenIfItIsInstalled) {
  rules.flavour = Flavour::parse("2.11.0+cu130");
  EXPECT_EQ(failures(), "libraries missing-cuda-runtime-lib");
}

TEST_F(Gate, FailsAWheelWithoutKernelsOfItsOwn) {
  files["demo.libs/libnvjpeg.36e11081.so.12"] = link({.device_code = std::exchange(module.device_code, "")});
  EXPECT_EQ(failures(), "device-code built-without-cuda");
}

TEST_F(Gate, FailsAGpuThatOneBinaryLacks) {
  files["demo/libmore.so"] = link({.device_code = fatbin({"sm_80"})});
  EXPECT_EQ(failures(), "device-code no-kernel-image");
  EXPECT_EQ(detail, "demo/libmore.so has no code for 9.0, only 8.0");
}

TEST_F(Gate, FailsMissingPtxOrSuffix) {
  for (const char* gpu : {"9.0+PTX", "9.0a", "12.0"}) {
    ask_for({gpu});
    EXPECT_EQ(failures(), "device-code no-kernel-image") << gpu;
  }
  module.device_code = fatbin({"sm_90a", "compute_90"});
  ask_for({"9.0+PTX", "9.0a", "12.0"});
  EXPECT_EQ(failures(), "");
}

}  // namespace
}  // namespace wheelyard::wheel_tests
