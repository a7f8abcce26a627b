#include "resolver/guess/clues.hpp"

#include <random>

#include <gtest/gtest.h>

#include "tests/support/stock.hpp"

namespace wheelyard {
namespace {

constexpr std::string_view kGuess =
    "Guessing wheel URL:  https://github.com/o/r/releases/download/v2.8.3/"
    "flash_attn-2.8.3+cu12torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64.whl\n";
constexpr std::string_view kCollectEnv = R"(Collecting environment information...
PyTorch version: 2.6.0+cu124
Is debug build: False
CUDA used to build PyTorch: 12.4
ROCM used to build PyTorch: N/A

Python version: 3.12.3 (main, Feb  4 2025, 14:48:35) [GCC 13.3.0] (64-bit runtime)
Python platform: Linux-6.8.0-52-generic-x86_64-with-glibc2.39
CUDA runtime version: 12.8.93
[pip3] torch==2.6.0
)";

Stock stocked() {
  Stock stock("axes: {torch: [2.6], python: [3.12]}\npackages: [{name: flash-attn, versions: [2.8.3]}]");
  stock.add("flash-attn/2.7.4/2.6.0+cu124/cp312/x86_64");
  stock.add("flash-attn/2.8.3/2.6.0+cu124/cp312/x86_64");
  stock.add("flash-attn/2.8.3/2.8.0+cu128/cp312/x86_64");
  return stock;
}

// The six parts with `?` for each that is open, or the refusal.
std::string read(std::string_view text) {
  static const Stock stock = stocked();
  const Clues clues = read_clues(text, stock.plan, stock.index());
  if (!clues.refusal.empty()) return clues.refusal;
  const auto spell = [](const auto& part) { return part ? part->str() : "?"; };
  return join({spell(clues.package), spell(clues.version), spell(clues.torch), spell(clues.cuda),
               spell(clues.python), clues.arch ? to_string(*clues.arch) : "?"},
              " ");
}

WayOut way_out(std::string_view log, std::string_view cause = "no-nvcc") {
  const Stock stock = stocked();
  return find_way_out(read_clues(log, stock.plan, stock.index()), cause, stock.index());
}

TEST(Clues, AGuessIsReadHoweverItWasPasted) {
  for (const std::string& text :
       {std::string(kGuess), replace_all(kGuess, "cxx11", "cx\r\n    x11"), replace_all(kGuess, "+", "%2B"),
        replace_all(kGuess, "Guessing wheel URL:", "\xEF\xBB\xBF"), replace_all(kGuess, ".whl", ".w\nhl")}) {
    EXPECT_EQ(read(text), "flash-attn 2.8.3 2.6.0 cu124 cp312 x86_64") << text;
  }
}

TEST(Clues, TheTorchThatALogStatesWinsOverItsGuess) {
  EXPECT_EQ(read("torch.__version__  = 2.6.0+cu126\n" + replace_all(kGuess, "FALSE", "TRUE")),
            "flash-attn 2.8.3 2.6.0 cu126 cp312 x86_64");
  EXPECT_PRED2(contains, read("torch.__version__  = 2.6.0+cu124\n" + replace_all(kGuess, "FALSE", "TRUE")),
               "conda or source build");
}

TEST(Clues, CollectEnvGivesTheEnvironment) {
  EXPECT_EQ(read(kCollectEnv), "? ? 2.6.0 cu124 cp312 x86_64");
  EXPECT_EQ(read(replace_all(kCollectEnv, "\n", "\r\n")), "? ? 2.6.0 cu124 cp312 x86_64");
  EXPECT_EQ(read(replace_all(kCollectEnv, "\n", " ")), "? ? 2.6.0 cu124 cp312 x86_64");
  EXPECT_EQ(read(replace_all(kCollectEnv, "+cu124", "")), "? ? 2.6.0 cu124 cp312 x86_64");
  EXPECT_EQ(read("PyTorch version: 2.6.0\nCUDA used to build PyTorch: None\nArchitecture: aarch64"),
            "? ? 2.6.0 cpu ? aarch64");
  EXPECT_EQ(read("Python version: 3.13.1 experimental free-threading build"), "? ? ? ? cp313t ?");
  EXPECT_EQ(read("PyTorch version: N/A"), "? ? ? ? ? ?");
}

TEST(Clues, WhatNoYardBuildsForIsRefusedByName) {
  EXPECT_PRED2(contains, read(replace_all(kCollectEnv, "cu124", "rocm6.2")), "ROCm");
  EXPECT_PRED2(contains, read(replace_all(kCollectEnv, "2.6.0+cu124", "2.6.0a0+ecf3bae.nv25.01")), "NGC");
  EXPECT_PRED2(contains, read(replace_all(kCollectEnv, "2.6.0+", "2.7.0.dev20250101+")), "nightly");
  EXPECT_PRED2(contains, read(replace_all(kCollectEnv, "Linux-6", "Windows-1")), "Windows");
  EXPECT_PRED2(contains, read(replace_all(kCollectEnv, "Linux-6", "macOS-1")), "macOS");
}

TEST(Clues, ALogNamesThePackageThatFailed) {
  EXPECT_EQ(read("Using cached flash_attn-2.7.4.post1.tar.gz\nbuild/lib.linux-x86_64-cpython-310\n"
                 "ERROR: Failed building wheel for flash_attn"),
            "flash-attn 2.7.4.post1 ? ? cp310 x86_64");
  EXPECT_EQ(read("× Failed to build `mamba-ssm==2.2.4`"), "mamba-ssm 2.2.4 ? ? ? ?");
  EXPECT_EQ(
      read("ImportError: /v/lib/python3.11/site-packages/flash_attn_2_cuda.cpython-311-x86_64-linux-gnu.so"),
      "flash-attn ? ? ? cp311 x86_64");
}

TEST(WayOut, OffersOneWheelOnlyWhereTheLogFixesIt) {
  const std::string failed = "Failed building wheel for flash-attn\n";
  const std::string whole = failed + std::string(kCollectEnv);
  EXPECT_EQ(way_out(whole).cell.value().version.str(), "2.8.3");
  EXPECT_EQ(way_out("flash_attn-2.7.4.tar.gz\n" + whole).cell.value().version.str(), "2.7.4");
  EXPECT_PRED2(contains, way_out("flash_attn-2.0.tar.gz\n" + whole).advice, "though not 2.0");
  EXPECT_PRED2(contains, way_out(whole, "no-kernel-image").advice, "only if your GPU");
  EXPECT_FALSE(way_out(replace_all(whole, "3.12.3", "3.9.1")).cell);
  EXPECT_FALSE(way_out(failed).cell);
  EXPECT_EQ(way_out(failed).candidates.size(), 3);
}

TEST(Clues, DamagedTextIsReadOrLeftOpen) {
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    std::string text =
        std::string(round % 2 == 0 ? kGuess : "Failed to build a.b\n") + std::string(kCollectEnv);
    for (int i = 0; i < 12; ++i) text[random() % text.size()] = static_cast<char>(random());
    EXPECT_NO_THROW(read(text)) << text;
  }
}

TEST(Clues, NameTheGpu) {
  const std::pair<const char*, const char*> cases[]{
      {"GPU models and configuration: GPU 0: Tesla T4\nNvidia driver", "7.5"},
      {"GPU 0: NVIDIA A100-SXM4-80GB\r\nGPU 1: NVIDIA H100", "8.0"},
      {"GPU 0: NVIDIA A10G", "8.6"},
      {"GPU 0: NVIDIA RTX A1000 Laptop GPU", "8.6"},
      {"GPU 0: NVIDIA RTX 4000 SFF Ada Generation", "8.9"},
      {"GPU 0: Quadro RTX 5000", "7.5"},
      {"|   0  NVIDIA GeForce RTX 4090        Off |", "8.9"},
      {"NVIDIA GeForce RTX 5070 Ti with CUDA capability sm_120 is not compatible", "12.0"},
      {"GPU 0: NVIDIA Z9000", "?"},
      {"we once had an A100", "?"}};
  for (const auto& [text, capability] : cases) {
    const auto gpu = read_clues(text, Plan(), {}).gpu;
    EXPECT_EQ(gpu ? gpu->str() : "?", capability) << text;
  }
}

}  // namespace
}  // namespace wheelyard
