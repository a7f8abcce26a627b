#include "server/board/grids.hpp"

#include <gtest/gtest.h>

#include "tests/support/stock.hpp"

namespace wheelyard {
namespace {

constexpr std::string_view kMatrix = R"(
axes: {torch: [2.6.0], cuda: [12.4, 12.6, 13.0], python: [3.8, 3.12], arch: [x86_64]}
packages: [{name: demo, versions: [1.0], exclude: ["*cu126"]}]
)";

const std::vector<Square>& row(const Grid& grid, std::string_view flavour) {
  return grid.rows.at(Flavour::parse(flavour).value());
}

TEST(Grids, EachSquareThatIsNoCellSaysWhy) {
  Stock stock(kMatrix);
  stock.add("demo/1.0/2.5.1+cu124/cp311/x86_64").yanked = "";
  const Grids arranged = arrange_grids(stock.plan, stock.index(), {});
  ASSERT_EQ(arranged.grids.size(), 1);
  const Grid& grid = arranged.grids.front();
  EXPECT_EQ(spellings(grid.pythons), (Strings{"cp38", "cp311", "cp312"}));

  EXPECT_PRED2(contains, row(grid, "2.6.0+cu124")[0].reason, "no build for Python 3.8");
  EXPECT_PRED2(contains, row(grid, "2.6.0+cu124")[1].reason, "this cell is not in the matrix");
  EXPECT_EQ(row(grid, "2.6.0+cu124")[2], Square{});
  EXPECT_PRED2(contains, row(grid, "2.6.0+cu126")[2].reason, "excludes");
  EXPECT_EQ(row(grid, "2.5.1+cu124")[1], Square{.reason = "its wheel was yanked"});
  ASSERT_EQ(arranged.omissions.size(), 1);
  EXPECT_PRED2(contains, arranged.omissions.front().reason, "no cu130 build");
}

TEST(Grids, ASquareOffTheAxesCanBeAskedForOnDemand) {
  Stock stock("on_demand: true" + std::string(kMatrix));
  stock.add("demo/1.0/2.5.1+cu124/cp311/x86_64");
  stock.add("demo/1.0/2.6.0+cu126/cp312/aarch64");
  const Grids arranged = arrange_grids(stock.plan, stock.index(), {});
  ASSERT_EQ(arranged.grids.size(), 2);
  EXPECT_EQ(row(arranged.grids[0], "2.6.0+cu124")[1].presence, Presence::on_demand);
  EXPECT_EQ(row(arranged.grids[1], "2.6.0+cu126")[1].wheel, WheelState::current);
}

}  // namespace
}  // namespace wheelyard
