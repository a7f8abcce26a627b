#include "resolver/guess/release_names.hpp"

#include <gtest/gtest.h>

#include "resolver/guess/match.hpp"
#include "tests/support/stock.hpp"

namespace wheelyard {
namespace {

ReleaseAssets assets_of(const Strings& cells) {
  Stock stock;
  for (const std::string& cell : cells) stock.add(cell);
  return release_assets(stock.index());
}

TEST(ReleaseNames, AreWhatEachPackageGuessesAndAYardWouldAnswer) {
  const std::pair<std::string, std::string> cases[] = {
      {"flash-attn/2.3.3/2.1.2+cu121/cp310/x86_64", "+cu122torch2.1cxx11abiFALSE-cp310-cp310-linux_x86_64"},
      {"flash-attn/2.5.8/2.3.1+cu118/cp312/x86_64", "+cu118torch2.3cxx11abiFALSE-cp312-cp312-linux_x86_64"},
      {"flash-attn/2.6.3/2.5.1+cu124/cp310/x86_64", "+cu123torch2.5cxx11abiFALSE-cp310-cp310-linux_x86_64"},
      {"flash-attn/2.8.3/2.11.0+cu130/cp311/x86_64", "+cu12torch2.11cxx11abiTRUE-cp311-cp311-linux_x86_64"},
      {"flash-attn/2.8.3.post2/2.11.0+cu130/cp312/aarch64",
       "+cu13torch2.11cxx11abiTRUE-cp312-cp312-linux_aarch64"},
      {"causal-conv1d/1.4.0/2.4.1+cu124/cp311/x86_64",
       "+cu122torch2.4cxx11abiFALSE-cp311-cp311-linux_x86_64"},
      {"causal-conv1d/1.7.0/2.6.0+cu124/cp312/x86_64", "+cu12torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64"},
      {"mamba-ssm/2.2.2/2.5.1+cu124/cp310/x86_64", "+cu122torch2.5cxx11abiFALSE-cp310-cp310-linux_x86_64"},
      {"fast-hadamard-transform/1.1.0/2.11.0+cu130/cp312/x86_64",
       "+cu122torch2.11cxx11abiTRUE-cp312-cp312-linux_x86_64"},
      {"gptqmodel/2.2.0/2.4.1+cu124/cp39/x86_64", "+cu124torch2.4-cp39-cp39-linux_x86_64"},
      {"deep-gemm/2.2/2.8.0+cu128/cp312/x86_64", "+cu12-torch2.8-cxx11abi1-cp312-linux_x86_64"},
      {"transformer-engine-torch/2.9.0/2.11.0+cu130/cp313/x86_64",
       "+cu12torch2.11cxx11abiTRUE-cp313-cp313-linux_x86_64"},
      {"transformer-engine-torch/2.21.0/2.6.0+cu124/cp312/x86_64",
       "+cu12torch2.6.0+cu124cxx11abiFALSE-cp312-cp312-linux_x86_64"},
  };
  for (const auto& [id, ending] : cases) {
    Stock stock;
    const WheelName name = stock.add(id).name;
    const WheelIndex index = stock.index();
    const ReleaseAssets assets = release_assets(index);
    ASSERT_EQ(assets.files.size(), 1) << id;
    const std::string& path = assets.files.begin()->first;
    EXPECT_EQ(path, name.package.str() + "/v" + name.version.str() + "/" + name.package.underscored() + "-" +
                        name.version.str() + ending + ".whl");
    const Match match = match_guess(read_guess(path).value(), {}, stock.plan, index);
    EXPECT_NE(match.cell_wheel, nullptr) << path << ": " << match.reason;
  }
}

TEST(ReleaseNames, ASharedNameGoesToTheLowestCudaAndTheNewestPatch) {
  const ReleaseAssets assets = assets_of(
      {"a/1/2.7.1+cu128/cp312/x86_64", "a/1/2.7.1+cu126/cp312/x86_64", "a/1/2.7.0+cu126/cp312/x86_64"});
  ASSERT_EQ(assets.files.size(), 1);
  EXPECT_EQ(assets.files.begin()->second->id, 2);
  EXPECT_EQ(assets.left_out.size(), 2);
}

TEST(ReleaseNames, NoWheelTakesANameThatAnotherSystemAsksFor) {
  const Strings cells = {"flash-attn/2.8.3/2.9.0+cu128/cp312/x86_64",
                         "flash-attn/2.8.3/2.9.0+cu130/cp312/x86_64",
                         "a/1/2.4.0+cu121/cp312/x86_64",
                         "a/1/2.4.1+cu121/cp312/x86_64",
                         "fast-hadamard-transform/1.1.0/2.11.0+cu130/cp312/aarch64",
                         "a/1/2.9.0+cu128/cp313t/x86_64"};
  const ReleaseAssets assets = assets_of(cells);
  EXPECT_TRUE(assets.files.empty());
  const auto reason = [&](size_t index) { return assets.left_out.at(*Cell::parse(cells[index])); };
  EXPECT_EQ(reason(0), "its name also stands for " + cells[1] + ": two CUDA majors; export one of them");
  EXPECT_TRUE(contains(reason(1), cells[0]));
  EXPECT_TRUE(contains(reason(2), "ABI break"));
  EXPECT_TRUE(contains(reason(4), "every CPU"));
  EXPECT_TRUE(contains(reason(5), "GIL"));
}

}  // namespace
}  // namespace wheelyard
