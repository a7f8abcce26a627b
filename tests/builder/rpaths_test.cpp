#include "builder/attempt/rpaths.hpp"

#include <gtest/gtest.h>

namespace wheelyard {
namespace {

TEST(Rpaths, LeadToTheSameLibrariesFromWhereTheWheelIsInstalled) {
  const WheelContents wheel{.binaries = {{.path = "demo/ops/_C.so",
                                          .needed = {"libown.so", "libcusolver.so.11"},
                                          .rpaths = {"$ORIGIN/x", "/work/src/build",
                                                     "/opt/python/lib/python3.12/site-packages/dep/lib"}},
                                         {.path = "demo/lib/libown.so", .rpaths = {"$ORIGIN"}}}};
  EXPECT_EQ(
      portable_rpaths(wheel, {{"libcusolver.so.11", "nvidia/cusolver/lib"}}),
      (Environment{{"demo/ops/_C.so",
                    "$ORIGIN/x:$ORIGIN/../../dep/lib:$ORIGIN/../lib:$ORIGIN/../../nvidia/cusolver/lib"}}));
}

}  // namespace
}  // namespace wheelyard
