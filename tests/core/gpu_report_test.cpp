#include "core/documents/gpu_report.hpp"

#include <random>

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace wheelyard {
namespace {

constexpr std::string_view kReport = R"({"wheelyard_gpu_report": 1, "runs": [{
  "cell": "demo/1.0/2.6.0+cu124/cp312/x86_64", "sha256": "abc", "gpu": "NVIDIA H100", "capability": "9.0",
  "driver": "580", "test_key": "new", "checks": [{"name": "gpu_load", "result": "passed", "detail": ""},
  {"name": "gpu_test", "result": "failed", "detail": "wrong\u001b[2J sum"}]}]})";

TEST(GpuReport, ATestCountsOnlyWhileItIsThePackagesTest) {
  const std::vector<GpuRun> runs{parse_gpu_report(kReport, "report").at(0).run};
  EXPECT_EQ(gpu_failure(current_runs(runs, "new")), "its gpu_test failed on H100: wrong [2J sum");
  EXPECT_EQ(gpu_summary(current_runs(runs, "new"), Evidence::loaded), "failed on H100");
  EXPECT_EQ(gpu_failure(current_runs(runs, "newer")), "");
  EXPECT_EQ(gpu_summary(current_runs(runs, "newer"), Evidence::loaded), "only loaded on H100");
  EXPECT_EQ(gpu_summary(current_runs(runs, ""), Evidence::loaded), "ran on H100");
  EXPECT_EQ(gpu_summary({}, Evidence::tested), "not run");
}

TEST(GpuReport, ADamagedOneIsReadOrRefusedByName) {
  std::mt19937 random(14);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text(kReport);
    text.replace(random() % text.size(), random() % 8, random() % 3, R"("[]{}:,1 x)"[random() % 10]);
    try {
      parse_gpu_report(text, "report");
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with("report")) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace wheelyard
