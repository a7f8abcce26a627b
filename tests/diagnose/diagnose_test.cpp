#include "diagnose/diagnose.hpp"

#include <fstream>
#include <random>
#include <set>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "diagnose/causes.hpp"

namespace wheelyard {
namespace {

Diagnosis diagnose(std::string_view log, Audience audience = Audience::own_machine) {
  Diagnoser diagnoser;
  diagnoser.feed(log);
  return diagnoser.finish(audience);
}

std::string repeat(std::string_view text, int times) {
  std::string out;
  while (times-- > 0) out += text;
  return out;
}

struct Sample {
  const char* cause;
  const char* log;
};

// At least one for every cause.
const Sample kSamples[] = {
    {"no-nvcc", "sh: 1: cicc: not found"},
    {"no-nvcc", "error: [Errno 2] No such file or directory: ':/opt/cuda/bin/nvcc'"},
    {"no-nvcc", "/bin/sh: 1: /opt/cuda/bin/nvcc: not found"},
    {"no-nvcc", "NameError: name 'bare_metal_version' is not defined"},
    {"cuda-torch-mismatch", "RuntimeError:\nThe detected CUDA version (13.0) mismatches the version"},
    {"cuda-too-old", "nvcc fatal   : Value 'native' is not defined for option 'gpu-architecture'"},
    {"cuda-too-old", "a.cpp:7:3: error: ‘CU_MEM_HANDLE_TYPE_FABRIC’ was not declared in this scope"},
    {"cuda-too-old", "nvcc fatal   : Unknown option '--generate-dependencies-with-compile'"},
    {"cuda-too-old", "RuntimeError: CUDA 12.3 or higher is required to build the package."},
    {"gcc-too-new",
     "yvals_core.h(9): error: static assertion failed: STL1002: Unexpected compiler version, expected CUDA "
     "12.4"},
    {"gcc-too-new", "host_config.h:132:2: error: #error -- unsupported GNU version!"},
    {"gcc-too-new", "/usr/include/c++/15/type_traits(40): error: identifier \"__is_array\" is undefined"},
    {"gcc-too-old", "g++: error: unrecognized command line option ‘-std=c++17’"},
    {"missing-build-tool", "'cl' is not recognized as an internal or external command"},
    {"missing-build-tool", "gcc: fatal error: cannot execute ‘cc1plus’: execvp: No such file or directory"},
    {"missing-build-tool", "error: command 'x86_64-linux-gnu-g++' failed: No such file or directory"},
    {"unsupported-gpu-arch", "a.cu(3): error: identifier \"__hmax\" is undefined"},
    {"unsupported-gpu-arch", "ValueError: Unknown CUDA arch (12.0) or GPU not supported"},
    {"unsupported-gpu-arch",
     "ptxas a.ptx, line 9; error   : Feature '.bf16' requires .target sm_80 or higher"},
    {"no-gpu-at-build",
     "nvcc warning : Cannot find valid GPU for '-arch=native', default arch is used\na.cu(3): error: "
     "identifier \"__hfma2\" is undefined"},
    {"no-gpu-at-build",
     "File \"x.py\", line 2, in _get_cuda_arch_flags\nIndexError: list index out of range"},
    {"no-gpu-at-build", "nvcc fatal   : Unsupported gpu architecture 'compute_native'"},
    {"compiler-oom", "x86_64-conda-linux-gnu-c++: fatal error: Killed signal terminated program cc1plus"},
    {"compiler-oom", "nvcc error   : '\"$CICC_PATH/cicc\"' died due to signal 9 (Kill signal)"},
    {"compiler-oom", "FAILED: scan.o\n/opt/cuda/bin/nvcc -c scan.cu\nKilled"},
    {"compiler-oom", "FAILED: [code=137] scan.o"},
    {"compiler-oom", "c++: 致命错误：已杀死 signal terminated program cc1plus"},
    {"disk-full", "ptxas fatal   : Internal error: writing file"},
    {"disk-full", "OSError: [Errno 28] No space left on device"},
    {"torch-missing-at-build",
     "*** scikit-build-core 0.11\nCould not find a package configuration file provided by \"Torch\" with "
     "any"},
    {"torch-missing-at-build", "File \"setup.py\", line 3\nModuleNotFoundError: No module named 'torch'"},
    {"python-build-dep", "a.c:4:10: fatal error: numpy/arrayobject.h: No such file or directory"},
    {"python-build-dep", "ModuleNotFoundError: No module named 'pkg_resources'"},
    {"python-build-dep", "File \"/src/setup.py\", line 3\nModuleNotFoundError: No module named 'psutil'"},
    {"missing-cuda-header",
     "a.h:3:10: schwerwiegender Fehler: cudnn.h: Datei oder Verzeichnis nicht gefunden"},
    {"missing-cuda-header", "a.h:3:10: błąd krytyczny: nv/target: Nie ma takiego pliku ani katalogu"},
    {"missing-cuda-header", "a.cpp:1:10: fatal error: 'nccl.h' file not found"},
    {"missing-system-dev", "a.h:2:10: fatal error: Eigen/Core: No such file or directory"},
    {"missing-system-dev", "io.cpp:2:10: erreur fatale: libaio.h : Aucun fichier ou dossier de ce type"},
    {"missing-submodule",
     "c++ -I/src/third_party/eigen -c a.cpp\na.h:2:10: fatal error: Eigen/Core: No such file or directory"},
    {"missing-submodule", "ERROR: Directory './submodules/knn' is not installable."},
    {"missing-submodule", "a.cu:2:10: fatal error: glm/glm.hpp: No such file or directory"},
    {"missing-link-library", "Target \"a\" links to:\n  CUDA::cublas\nbut the target was not found."},
    {"missing-link-library", "/usr/bin/ld: 找不到 -lcudart"},
    {"torch-api-removed", "a.cpp:4:5: error: ‘AT_CHECK’ was not declared in this scope"},
    {"torch-api-removed",
     "a.cu(7): error: no suitable conversion function from \"const at::DeprecatedTypeProperties\" to "
     "\"c10::ScalarType\" exists"},
    {"cxx-standard-too-low", "a.h:9:8: error: no template named 'optional' in namespace 'std'"},
    {"cxx-standard-too-low", "all.h:5:2: error: #error C++20 or later compatible compiler is required"},
    {"cxx-standard-too-low", "a.h:9:8: error: ‘optional’ in namespace ‘std’ does not name a template type"},
    {"glibc-math-conflict",
     "m.h(9): error: exception specification is incompatible with that of previous function \"rsqrt\""},
    {"nvcc-frontend-bug", "a.cu(12): error: structured binding cannot be captured"},
    {"nvcc-frontend-bug", "std_function.h:435:145: error: parameter packs not expanded with ‘...’:"},
    {"source-toolchain-drift", "a.c:9:4: error: too few arguments to function ‘cuCtxCreate_v4’"},
    {"source-toolchain-drift",
     "a.h:9:8: error: ‘optional’ in namespace ‘std’ does not name a template type\na.h:2:1: note: "
     "‘std::optional’ is defined in header ‘<optional>’"},
    {"source-toolchain-drift",
     "cuda_fp16.hpp(27): error: invalid redeclaration of type name \"nv_bfloat16\""},
    {"source-toolchain-drift", "a.cu(3): error: namespace \"cub\" has no member \"Max\""},
    {"source-toolchain-drift", "a.h:8:3: error: ‘uint32_t’ does not name a type"},
    {"wheel-guess-cross-device", "error: [Errno 18] Invalid cross-device link: 'a-1.whl' -> '/b/a-1.whl'"},
    {"wheel-guess-network",
     "Guessing wheel URL: https://example.org/a.whl\nerror: <urlopen error timed out>"},
    {"download-in-build", "CMake Error at a.cmake:163 (message):\n  Each download failed!"},
    {"incomplete-source",
     "File \"setup.py\", line 3\nFileNotFoundError: [Errno 2] No such file or directory: 'requirements.txt'"},
    {"warnings-as-errors", "cc1plus: all warnings being treated as errors"},
    {"cmake4-policy", "Compatibility with CMake < 3.5 has been removed from CMake."},
    {"relocation-overflow", "a.cu:(.text+0x9): relocation truncated to fit: R_X86_64_PC32 against `.bss'"},
    {"cxx11abi-mismatch", "ImportError: a.so: undefined symbol: _ZN3c106detail14torchCheckFailEPKcS2_jRKSs"},
    {"cxx11abi-mismatch", "ImportError: a.so: undefined symbol: _ZN5torch3jit4nameB5cxx11Ev"},
    {"torch-version-mismatch",
     "xFormers was built for:\n  PyTorch 2.1.0+cu121 with CUDA 1201 (you have 2.3.0)\nxFormers wasn't build "
     "with CUDA support"},
    {"torch-version-mismatch", "ImportError: a.so: undefined symbol: _ZN3c104cuda9SetDeviceEab"},
    {"missing-cuda-runtime-lib", "FileNotFoundError: Could not find module 'nvrtc64_120_0.dll'"},
    {"missing-cuda-runtime-lib", "OSError: libcusparse.so.11: cannot open shared object file: No such file"},
    {"glibc-too-old", "ImportError: /lib/libm.so.6: version `GLIBC_2.38' not found (required by a.so)"},
    {"libstdcxx-too-old", "ImportError: libstdc++.so.6: version `CXXABI_1.3.15' not found"},
    {"no-kernel-image", "CUDA error (a.h:9): no kernel image is available for execution on the device"},
    {"unsupported-ptx",
     "ptxas application ptx input, line 9; fatal   : Unsupported .version 8.4; current version is '8.2'"},
    {"unsupported-ptx", "RuntimeError: the provided PTX was compiled with an unsupported toolchain."},
    {"built-without-cuda",
     "NotImplementedError: Could not run 'scan::forward' with arguments from the 'CUDA' backend."},
    {"built-without-cuda", "RuntimeError: nms_impl: implementation for device cuda:0 not found."},
    {"wheel-platform-mismatch",
     "The built wheel `a-1-cp39-none-any.whl` is not compatible with the current Python 3.13"},
    {"wheel-platform-mismatch",
     "ERROR: a-1-cp39-cp39-win_amd64.whl is not a supported wheel on this platform."},
    {"wheel-for-another-torch",
     "hint: A source distribution is required for `torch` because using pre-built wheels is disabled"},
    {"no-wheel-on-index", "Because all versions of tilesort have no usable wheels and you require tilesort"},
    {"wheel-inconsistent-version", "Package metadata version `1.0+cpu` does not match given version `1.0`"},
    {"wheel-inconsistent-version",
     "WARNING: Discarding a.whl: a has inconsistent version: expected '1+cu12'"},
    {"no-such-release", "error: the package index has no release 9.9 of tilesort"},
    {"rocm-build", "k.hip:4:9: error: use of undeclared identifier 'lane'"},
    {"cpu-only-torch", "AssertionError: Torch not compiled with CUDA enabled"},
    {"cpu-only-torch", "torch.__version__  = 2.5.1+cpu\nOSError: CUDA_HOME environment variable is not set."},
    {"cpu-only-torch", "/usr/bin/ld: cannot find -lc10_cuda: No such file or directory"},
    {"no-nvcc", "CMake Error at a.cmake:7 (message):\n  Compiler: CMAKE_CUDA_COMPILER-NOTFOUND"},
    {"missing-build-tool",
     "crtdefs.h(10): fatal error C1083: 无法打开包括文件: “corecrt.h”: No such file or directory"},
    {"missing-build-tool", "xcrun: error: invalid active developer path"},
    {"missing-cuda-header",
     "a.cpp(3): fatal error C1083: Cannot open include file: 'cudnn.h': No such file or directory"},
    {"missing-system-dev", "meson.build:9:7: ERROR: Dependency \"openblas\" not found, tried pkgconfig"},
    {"bad-compiler-flag", "nvcc fatal   : Unknown option '-fopenmp'"},
    {"conda-linker", "/env/compiler_compat/ld: cannot find /lib64/libpthread.so.0"},
    {"wrong-package", "ImportError: cannot import name 'merge' from 'tilesort' (unknown location)"},
    {"sdist-lacks-sources", "cc1plus: fatal error: csrc/merge.cpp: No such file or directory"},
    {"missing-submodule",
     "ninja: error: '/a/third_party/fmt/os.cc', needed by 'os.o', missing and no known rule to make it"},
    {"cuda-library-too-old", "OSError: libtile.so: undefined symbol: cublasLtNew, version libcublasLt.so.13"},
    {"torch-own-libs-mismatch", "libtorch_cuda.so: undefined symbol: cudaGraphNew, version libcudart.so.12"},
    {"torch-own-libs-mismatch", "ImportError: libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4"},
    {"torch-version-mismatch", "ImportError: a.so: undefined symbol: _ZN5torch3jit4findESsSt8optionalIlE"},
    {"index-unreachable", "fatal: unable to access 'https://example.org/a.git/': Could not resolve host"},
    {"damaged-download", "ERROR: Wheel 'tilesort' located at /tmp/tilesort-1-py3-none-any.whl is invalid."},
    {"python-version-unsupported", "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'"},
    {"no-matching-distribution",
     "Because there is no version of tilesort==9 and you require tilesort==9, your requirements are "
     "unsatisfiable."},
    {"no-matching-distribution", "Unable to find installation candidates for tilesort (0.3)"},
    {"no-matching-distribution",
     "PackagesNotFoundError: The following packages are not available from current channels:"},
    {"install-replaced-torch",
     "tilesort 0.3 requires torch==2.6.0, but you have torch 2.8.0 which is incompatible."},
    {"dependency-conflict",
     "Because tilesort depends on torch (2.6.0) and app depends on torch (2.8.0), version solving failed."},
    {"bad-install-command", "no such option: --install-option"},
    {"outdated-packaging",
     "error: Multiple top-level packages discovered in a flat-layout: ['csrc', 'tilesort']."},
    {"path-too-long", "error: unable to create file docs/a.html: Filename too long"},
    {"permission-denied",
     "ERROR: Could not install packages due to an OSError: [Errno 13] Permission denied: '/opt/env'"},
    {"text-encoding",
     "File \"cpp_extension.py\", line 9\nUnicodeDecodeError: 'gbk' codec can't decode byte 0xa2"},
    {"not-portable", "cl : Command line error D8021 : invalid numeric argument '/Wno-unused'"},
    {"not-portable", "clang: error: unsupported option '-fopenmp'"},
    {"stale-build",
     "CMake Error: generator : Ninja\nDoes not match the generator used previously: Unix Makefiles"},
    {"job-time-limit", "*** JOB 7 ON n2 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***"},
    {"library-not-mappable", "OSError: libtiles.so: failed to map segment from shared object"},
    {"torch-headers-not-found", "ops.cpp:1:10: fatal error: 'ATen/ATen.h' file not found"},
    {"package-own-header-missing", "a.cu:2:10: fatal error: tiles/shape.cuh: No such file or directory"},
    {"package-own-header-missing", "a.cpp:2:10: fatal error: 'shape.h' file not found"},
    {"objects-not-compiled", "g++: error: /src/build/temp/merge.o: No such file or directory"},
    {"jit-module-missing", "RuntimeError: Error building extension 'merge_op'"},
    {"windows-dll-load", "OSError: [WinError 126] The specified module could not be found."},
    {"torch-not-imported",
     "ImportError: libc10.so: cannot open shared object file: No such file or directory"},
    {"driver-too-old",
     "RuntimeError: CUDA error: CUDA driver version is insufficient for CUDA runtime version"},
    {"numpy-mismatch", "ValueError: numpy.dtype size changed, may indicate binary incompatibility."},
    {"torch-release-unsupported", "AttributeError: module 'torch.library' has no attribute 'custom_op'"},
    {"extension-not-installed", "ModuleNotFoundError: No module named 'tilesort_cuda'"},
    {"extension-not-installed",
     "ImportError: cannot import name '_C' from 'tilesort' (/src/tilesort/__init__.py)"},
    {"extension-not-installed", "NameError: name 'tilesort_cuda' is not defined"},
    {"package-version-mismatch",
     "TypeError: fwd(): incompatible function arguments. Supported:\n1. (arg0: torch.Tensor) -> None"},
    {"missing-python-module", "ModuleNotFoundError: No module named 'einops'"},
    {"missing-shared-library",
     "ImportError: libGL.so.1: cannot open shared object file: No such file or directory"},
    {"undefined-symbol", "ImportError: a.so: undefined symbol: _Z11launch_scanPfi"},
    {"no-prebuilt-wheel", "Precompiled wheel not found. Building from source..."},
    {"no-nvcc", "running build_ext\nerror: [WinError 2] Das System kann die Datei nicht finden"},
    {"objects-not-compiled", "g++: error: /src/cutlass/b/a.o: No such file or directory"},
    {"torch-release-unsupported", "a.cpp:5:9: error: cannot convert 'int' to 'c10::SymInt&'"},
    {"package-version-mismatch", "TypeError: Settings.__new__() got an unexpected keyword argument 'tiles'"},
    {"package-version-mismatch", "ModuleNotFoundError: No module named 'tilesort.runner'"},
    {"extension-not-installed", "ModuleNotFoundError: No module named 'tilesort._C'"},
    {"extension-not-installed", "AttributeError: 'NoneType' object has no attribute 'merge_fwd'"},
    {"missing-python-module", "ImportError: Fast sorting is on, but tilesort is not installed."},
    {"windows-line-endings", "build.sh: line 2: $'\\r': command not found"},
    {"op-not-buildable", "AssertionError: Unable to pre-compile tile_op"},
    {"compiler-rejects-headers", "/e/torch/include/c10/a.h(9): error: expected a \">\""},
    {"broken-install", "FileNotFoundError: [Errno 2] No such file or directory: '/e/site-packages/a/b.json'"},
    {"package-version-mismatch", "ImportError: generic_type: type \"Tile\" is already registered!"},
    {"extension-not-installed", "RuntimeError: The tilesort kernels could not be loaded."},
    {"no-gpu-at-run-time", "RuntimeError: Failed to infer device type"},
    {"cmake-too-old", "CMake 3.27 or higher is required.  You are running version 3.18.4"},
    {"msvc-not-conforming",
     "D:\\w\\tiles.h(7): error: namespace \"cutlass::platform\" has no member \"is_integral_v\""},
    {"macos-toolchain", "/Users/kim/tilesort/merge.h:2:10: fatal error: 'vector' file not found"},
    {"unsupported-cpu", "merge.cpp:2:10: fatal error: smmintrin.h: No such file or directory"},
    {"host-code-in-kernel", "merge.cu(14): error: identifier \"kTileScale\" is undefined in device code"},
    {"mixed-system-headers",
     "/usr/include/c++/12/cstdlib:75:15: fatal error: stdlib.h: No such file or directory"},
    {"hidden-kernel-template", "ld: merge.cu.o: hidden symbol `_ZN4tile5mergeIfEEvPT_' isn't defined"},
    {"load-error-hidden", "OSError: Could not load this library: /srv/env/tilesort/_ops.so"},
    {"device-link-missing",
     "ImportError: /srv/tilesort.so: undefined symbol: __cudaRegisterLinkedBinary_1a2b_8_merge_cu_3c4d"},
    {"registered-twice",
     "RuntimeError: Only a single TORCH_LIBRARY can be used to register the namespace tilesort"},
    {"module-init-missing",
     "ImportError: dynamic module does not define module export function (PyInit_tiles)"},
    {"unknown", "RuntimeError: CUDA error: tiles.cuh:33: an illegal memory access was encountered"},
    {"unknown",
     "ld: /opt/cuda/lib64/libcufile.so: undefined reference to `std::cerr@GLIBCXX_3.4'\nKeyError: 'width'"},
    {"unknown",
     "a.h:9:5: note: in expansion of macro\n    9 |   AT_ERROR(\"Not compiled with GPU support\");"},
    {"unknown",
     "RuntimeError: a checkpoint saved with a different version of the model, or with different version "
     "tags"},
    {"unknown", "NotImplementedError: Could not run 'aten::add' with arguments from the 'CUDA' backend."},
    {"unknown", "a.cu(40): error: identifier \"tile_size\" is undefined"},
    {"unknown", "IndexError: list index out of range"},
};

// What a healthy build prints, and what pip says of any failure.
constexpr std::string_view kHarmless = R"(Running command git submodule update --init --recursive -q
  fatal: not a git repository (or any of the parent directories): .git
  No CUDA runtime is found, using CUDA_HOME='/opt/cuda'
  t.py:2: UserWarning: Failed to initialize NumPy: No module named 'numpy'
  c.py:4: UserWarning: The detected CUDA version (12.4) has a minor version mismatch with the version that was used to compile PyTorch (12.1).
  c.py:5: UserWarning: Attempted to use ninja as the BuildExtension backend but we could not find ninja.
  -- Could NOT find CUDNN (missing: CUDNN_LIBRARY_PATH CUDNN_INCLUDE_PATH)
  Compatibility with CMake < 3.10 will be removed from a future version of CMake.
  a.cpp:9:3: warning: ‘at::DeprecatedTypeProperties& at::Tensor::type() const’ is deprecated
  urllib.error.HTTPError: HTTP Error 404: Not Found
)";
constexpr std::string_view kSummary = R"(
  ninja: build stopped: subcommand failed.
  subprocess.CalledProcessError: Command '['ninja', '-v']' returned non-zero exit status 1.
  RuntimeError: Error compiling objects for extension
ERROR: Failed building wheel for a
)";

std::string in_a_build(std::string_view message) {
  return std::string(kHarmless).append(message).append(kSummary);
}

std::string wrapped(std::string_view log, size_t width, std::string_view prefix) {
  std::string out;
  for (std::string_view line : split(log, '\n')) {
    for (; !line.empty(); line.remove_prefix(std::min(width, line.size()))) {
      out.append(prefix).append(line.substr(0, width)).append("\n");
    }
  }
  return out;
}

TEST(Diagnose, NamesEveryCause) {
  std::set<std::string> seen;
  for (const auto& [cause, log] : kSamples) {
    EXPECT_EQ(diagnose(log).cause, cause) << log;
    EXPECT_EQ(diagnose(in_a_build(log)).cause, cause) << log;
    seen.insert(cause);
  }
  for (const Cause& cause : causes()) EXPECT_TRUE(seen.contains(cause.id)) << cause.id;
}

TEST(Diagnose, ReadsLogsAsPeoplePasteThem) {
  for (const auto& [cause, message] : kSamples) {
    const std::string log = in_a_build(message);
    EXPECT_EQ(diagnose(replace_all(log, "\n", " ")).cause, cause) << "on one line: " << message;
    EXPECT_EQ(diagnose(replace_all(log, "\n", "\r\n")).cause, cause) << "with CRLF: " << message;
    EXPECT_EQ(diagnose(replace_all(log, ": ", ":\x1b[m\x1b[K \x1b[01;31m")).cause, cause) << message;
    EXPECT_EQ(diagnose(replace_all(log, ": ", ":[0m [1;31m")).cause, cause) << message;
    EXPECT_EQ(diagnose(wrapped(log, 50, "")).cause, cause) << "wrapped: " << message;
    EXPECT_EQ(diagnose(wrapped(log, 64, "2026-01-02T03:04:05.678Z #7 12.34 ")).cause, cause) << message;
  }
}

TEST(Diagnose, ReadsAMessageOfSeveralLinesBehindAnyPrefix) {
  const std::string log = "Target \"a\" links to:\nCUDA::cublas\nbut the target was not found.";
  for (const char* prefix :
       {"#12 3.4 ", "builder-1  | ", "2026-01-02T03:04:05+01:00 ",
        "[rank3]: ", "[default0]: ", "12: ", "> > ", "E   ", "DEBUG ", "│ │ ", "(Worker pid=7, ip=10.0.0.2) ",
        "(pid=7) ", "(EngineCore_DP0 pid=7) ERROR 01-02 03:04:05 [core.py:88] "}) {
    EXPECT_EQ(diagnose(wrapped(log, 200, prefix)).summary, "The linker cannot find libcublas.") << prefix;
  }
  EXPECT_EQ(diagnose("No  space\u00a0left\ton device").cause, "disk-full");
}

TEST(Diagnose, GivesAnUnknownFailureItsMostTellingLine) {
  const std::string last = "Bye\n";
  const std::string trace = "WARNING: could not start the worker\n";
  const std::string summary = "ninja: build stopped: subcommand failed.\n";
  EXPECT_EQ(diagnose("Hello\n" + last).evidence, Strings{"Bye"});
  EXPECT_EQ(diagnose("Hello\n" + last).line, 2);
  EXPECT_EQ(diagnose("Hello\n" + trace + last).line, 2);
  EXPECT_EQ(diagnose("Hello\n" + trace + summary + last).line, 3);
  EXPECT_EQ(diagnose("error: subprocess-exited-with-error\n" + summary + "error: [Errno 22] Bad\n").line, 3);
  EXPECT_EQ(diagnose("Hello\n" + trace + last, Audience::yard).evidence, Strings{});
}

TEST(Diagnose, DoesNotLookForAUsersMistakesInAYardsBuild) {
  const char* log = "PermissionError: [Errno 13] Permission denied: '/out'";
  EXPECT_EQ(diagnose(log).cause, "permission-denied");
  EXPECT_EQ(diagnose(log, Audience::yard).cause, "unknown");
  EXPECT_EQ(diagnose(log, Audience::yard).evidence, Strings{log});
}

TEST(Diagnose, FitsTheRemedyToTheSystem) {
  struct Row {
    const char* log;
    const char* said;
    const char* unsaid;
  };
  const Row rows[] = {
      {"#error -- unsupported Microsoft Visual Studio version!", "MSVC toolset", "gcc"},
      {"nvcc fatal : Cannot find compiler 'cl.exe' in PATH", "Build Tools", "gcc"},
      {"xcrun: error: invalid active developer path", "xcode-select", "apt"},
      {"creating build/lib.macosx-14.0-arm64\nOSError: CUDA_HOME is not set", "macOS has no CUDA", "toolkit"},
      {"/opt/conda/envs/a/lib\nOSError: CUDA_HOME is not set", "conda install", "Docker"},
      {"/opt/conda/envs/a/lib\na.c:1:1: fatal error: numa.h: No such file", "conda-forge libnuma", "apt"},
      {"/usr/lib64/python3.9\na.c:1:1: fatal error: numa.h: No such file", "dnf install numactl-devel",
       "apt"},
      {"/usr/lib/python3/dist-packages\na.c:1:1: fatal error: numa.h: No such file",
       "apt install libnuma-dev", "dnf"},
      {"/opt/rh/root\nsh: g++: command not found", "dnf install gcc-c++", "apt"},
      {"The build backend returned an error\nNo module named 'torch'", "no-build-isolation-package",
       "poetry"},
      {"ChefBuildError\nNo module named 'torch'", "poetry run pip", "uv"},
  };
  for (const auto& [log, said, unsaid] : rows) {
    const std::string remedy = diagnose(log).remedy;
    EXPECT_TRUE(contains(remedy, said) && !contains(remedy, unsaid)) << log << "\n" << remedy;
  }
}

TEST(Diagnose, NamesTheSwitchThatMakesARebuildCompile) {
  const std::string symbol = ".so: undefined symbol: _ZN3c104cuda9SetDeviceEab\n";
  const std::string others = "Collecting flash-attn\nCollecting mamba-ssm\n";
  EXPECT_TRUE(contains(diagnose("flash_attn_2_cuda" + symbol).remedy, "FLASH_ATTENTION_FORCE_BUILD=TRUE"));
  EXPECT_TRUE(
      contains(diagnose(others + "causal_conv1d_cuda" + symbol).remedy, "CAUSAL_CONV1D_FORCE_BUILD=TRUE"));
  EXPECT_TRUE(contains(diagnose("File \"mamba_ssm/a.py\"\nno kernel image is available").remedy,
                       "MAMBA_FORCE_BUILD=TRUE"));
  EXPECT_TRUE(contains(diagnose("other" + symbol).remedy, "the package's FORCE_BUILD variable"));
}

TEST(Diagnose, KnowsTheSwitchOfEveryRecipeThatForcesABuild) {
  std::string known;
  for (const Circumstance& circumstance : circumstances()) {
    if (circumstance.facts.contains("force_build")) known += circumstance.facts.at("force_build") + "\n";
  }
  std::ifstream recipes(SOURCE_DIR "/data/recipes.yaml");
  int switches = 0;
  for (std::string word; recipes >> word;) {
    if (!word.ends_with("_FORCE_BUILD:")) continue;
    ++switches;
    EXPECT_TRUE(contains(known, replace_all(replace_all(word, "{", ""), ":", "="))) << word;
  }
  EXPECT_GT(switches, 0);
}

TEST(Diagnose, PutsAGeneralCauseAfterACompilersErrorAndBeforeAnException) {
  const std::string general = "ModuleNotFoundError: No module named 'tilesort_cuda'\n";
  EXPECT_EQ(diagnose(general + "a.cu(4): error: expected a \";\"\n").line, 2);
  EXPECT_EQ(diagnose("KeyError: 'width'\n" + general).cause, "extension-not-installed");
}

TEST(Diagnose, TakesTheFirstOfTwoCauses) {
  const std::string header = "a.cu:1:10: fatal error: nccl.h: No such file or directory\n";
  const std::string disk = "b.cu:9:1: fatal error: error writing to b.s: No space left on device\n";
  EXPECT_EQ(diagnose(header + disk).cause, "missing-cuda-header");
  EXPECT_EQ(diagnose(disk + header).cause, "disk-full");
}

TEST(Diagnose, BlamesAWarningOnlyWhenNothingElseFailed) {
  const std::string warning =
      "i.py:1: UserWarning: cannot load image.so: undefined symbol: _ZN3c104cuda3FooEv\n";
  EXPECT_EQ(diagnose(warning).cause, "torch-version-mismatch");
  EXPECT_EQ(diagnose(warning + "KeyError: 'width'\n").cause, "unknown");
  EXPECT_EQ(diagnose(warning + "RuntimeError: Not compiled with GPU support\n").cause, "built-without-cuda");
}

TEST(Diagnose, GivesTheFirstRealErrorOfAnUnknownCause) {
  const Diagnosis found =
      diagnose(in_a_build("FAILED: a.o\na.cu(4): error: expected a \";\"\na.cu(5): error: x"));
  EXPECT_EQ(found.evidence, Strings{"a.cu(4): error: expected a \";\""});
  EXPECT_EQ(found.line, 12);
  EXPECT_EQ(diagnose(in_a_build("")).cause, "unknown");
  EXPECT_EQ(diagnose("").line, 0);
}

TEST(Diagnose, PrefersTheExceptionToTheSourceLineThatRaisedIt) {
  const Diagnosis found = diagnose(
      "    raise RuntimeError(\"Ninja is required to load\")\nRuntimeError: Ninja is required to load");
  EXPECT_EQ(found.line, 2);
}

TEST(Diagnose, DoesNotBlameABuildForAScriptThatLacksTorch) {
  const std::string missing = "ModuleNotFoundError: No module named 'torch'\n";
  EXPECT_EQ(diagnose(missing).cause, "torch-missing-at-build");
  EXPECT_EQ(diagnose("Traceback (most recent call last):\n  File \"train.py\", line 1\n" + missing).cause,
            "missing-python-module");
}

TEST(Diagnose, PrintsNothingOverALogThatIsFullOfErrors) {
  std::string log;
  for (const Sample& sample : kSamples) log.append(sample.log).append("\nValueError: x\n");
  testing::internal::CaptureStderr();
  diagnose(log);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Diagnose, SkipsTheYardsOwnLines) {
  EXPECT_EQ(diagnose("wheelyard: trying again after: structured binding cannot be captured\n").cause,
            "unknown");
}

TEST(Diagnose, WordsTheRemedyForWhatIsMissingAndForWhoAsks) {
  const char* log = "io.cpp:2:10: fatal error: libaio.h: No such file or directory";
  EXPECT_EQ(diagnose(log).summary, "The system header libaio.h is missing.");
  EXPECT_TRUE(contains(diagnose(log).remedy, "libaio-dev"));
  EXPECT_EQ(diagnose(log, Audience::yard).remedy, "Add `system: [libaio]` to the package.");
  EXPECT_TRUE(contains(diagnose("No module named 'pkg_resources'").remedy, "setuptools<82"));
  EXPECT_TRUE(
      contains(diagnose("cannot import name 'packaging' from 'pkg_resources'").remedy, "setuptools<70"));
  EXPECT_TRUE(
      contains(diagnose("nvcc fatal : Unsupported gpu architecture 'compute_35'").summary, "compute_35"));
}

TEST(Diagnose, DescribesEveryCauseWithoutALog) {
  for (const Cause& cause : causes()) {
    for (const Audience audience : {Audience::yard, Audience::own_machine}) {
      const Diagnosis described = describe_cause(cause.id, {"seen"}, audience);
      EXPECT_EQ(described.cause, cause.id);
      EXPECT_FALSE(described.remedy.empty() || contains(described.summary + described.remedy, "{name}"));
    }
    EXPECT_FALSE(contains(describe_cause(cause.id, {}, Audience::own_machine).remedy, "{")) << cause.id;
  }
  EXPECT_EQ(describe_cause("no-such-cause", {}, Audience::yard).cause, "unknown");
}

TEST(Diagnose, CutsEvidenceFromAHugeLine) {
  const std::string filler = repeat("-I/some/folder é ", 20'000);
  const Diagnosis found = diagnose("50%\r100%\n" + filler + "ld: cannot find -lcuda " + filler);
  ASSERT_EQ(found.evidence.size(), 1U);
  EXPECT_TRUE(contains(found.evidence[0], "cannot find -lcuda"));
  EXPECT_LT(found.evidence[0].size(), 250U);
  EXPECT_EQ(found.line, 2);
  EXPECT_NO_THROW(nlohmann::json(found.evidence).dump());
}

TEST(Diagnose, FindsAMessageAtAnyOffsetInBlocksOfAnySize) {
  std::mt19937 random(5);
  for (int round = 0; round < 150; ++round) {
    std::string log;
    for (size_t size = 14'000 + random() % 3'000; log.size() < size;) {
      log += random() % (round % 2 == 0 ? 20 : 5000) == 0 ? '\n' : static_cast<char>(0x80 + random() % 128);
    }
    const auto line = std::ranges::count(log, '\n') + 1;
    log += " \x1b[31mversion `GLIBC_2.38'\x1b[0m\n  not found\n" + repeat("copying a.py\n", 300);
    Diagnoser diagnoser;
    for (std::string_view rest = log; !rest.empty();) {
      const size_t size = std::min<size_t>(rest.size(), 1 + random() % 300);
      diagnoser.feed(rest.substr(0, size));
      rest.remove_prefix(size);
    }
    const Diagnosis found = diagnoser.finish(Audience::yard);
    ASSERT_EQ(found.summary, "The binary needs glibc 2.38, and this system's is older.") << round;
    ASSERT_EQ(found.line, line) << round;
  }
}

// Expects each log of a table to get its cause. Returns those causes, or none if the file is absent.
std::set<std::string> expect_causes(const char* file) {
  std::ifstream logs(file);
  std::set<std::string> seen;
  for (std::string row; std::getline(logs, row);) {
    const auto sample = nlohmann::json::parse(row);
    const auto cause = sample.at("cause").get<std::string>();
    EXPECT_EQ(diagnose(sample.at("log").get<std::string>()).cause, cause) << row;
    seen.insert(cause);
  }
  return seen;
}

TEST(Diagnose, AgreesWithTheTablesOfLogs) {
  std::set<std::string> shipped;
  for (const Cause& cause : causes()) shipped.insert(cause.id);
  EXPECT_EQ(expect_causes(SOURCE_DIR "/tests/tables/failure-logs.jsonl"), shipped);
  expect_causes(SOURCE_DIR "/../shared/reference/failure-logs.jsonl");
}

}  // namespace
}  // namespace wheelyard
