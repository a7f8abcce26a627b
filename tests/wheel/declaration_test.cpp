#include "wheel/declaration.hpp"

#include <gtest/gtest.h>

namespace wheelyard {
namespace {

Declaration requiring(const Strings& requirements) {
  return Declaration::read(
      WheelName::parse("demo-1.0-cp312-cp312-linux_x86_64.whl").value(),
      "Name: demo\nRequires-Dist: " + join(requirements, "\nRequires-Dist: ") + "\n\nText");
}

TEST(Declaration, MovesThePinOfTorchOrLeavesItOut) {
  const Declaration declared = requiring({"einops", "torch==2.6.*", "torch==2.6.0"});
  EXPECT_TRUE(declared.str(Flavour::parse("2.11.0+cu130")).ends_with("Requires-Dist: torch==2.11.*\n"));
  EXPECT_TRUE(
      declared.str(std::nullopt).ends_with("Version: 1.0\nRequires-Dist: einops\nRequires-Dist: torch\n"));
  EXPECT_FALSE(contains(requiring({"einops"}).str(Flavour::parse("2.11.0+cu130")), "torch"));
}

TEST(Declaration, NoticesRequirementsThatFollowTorch) {
  for (const char* text :
       {"transformer_engine_cu12==2.9.0", "torch==2.6.0", "triton (==3.2.0)", "cupy-cuda12x"})
    EXPECT_TRUE(requiring({text}).follows_torch()) << text;
  EXPECT_FALSE(requiring({"torch>=2.1", "torch==2.6.*", "triton", "einops==0.8"}).follows_torch());
}

TEST(Declaration, ComparesWithoutOrder) {
  EXPECT_TRUE(requiring({"a", "b", "torch==2.6.*"}).resolves_like(requiring({"torch==2.7.*", "b", "a"})));
  EXPECT_FALSE(requiring({"a", "torch==2.6.*"}).resolves_like(requiring({"a"})));
  EXPECT_EQ(requiring({"torch", "a", "b"}).requirement_beyond(requiring({"a", "c"})), "b");
}

}  // namespace
}  // namespace wheelyard
