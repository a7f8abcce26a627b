#include <random>

#include <gtest/gtest.h>

#include "base/escape.hpp"
#include "resolver/index/commands.hpp"
#include "resolver/index/index_pages.hpp"
#include "tests/support/stock.hpp"

namespace wheelyard {
namespace {

Flavour flavour(std::string_view text) {
  return Flavour::parse(text).value();
}

TEST(Channels, ExistWhenPlannedStockedOrOnDemand) {
  const std::string matrix =
      "axes: {torch: [2.6], python: [3.12], arch: [x86_64]}\npackages: [{name: demo, versions: [1.0]}]\n";
  Stock stock(matrix);
  stock.add("other/1.0/2.8.0+cu128/cp312/x86_64");
  const Channels channels = list_channels(stock.plan, stock.index());
  EXPECT_EQ(explain_unknown_channel("2.6.0+cu121", channels),
            "this yard has no channel for " + quote("2.6.0+cu121") +
                "; the nearest is 2.6.0+cu124\n"
                "Its channels:\n  /whl/torch-2.6.0+cu124/\n  /whl/torch-2.8.0+cu128/\n");
  EXPECT_TRUE(contains(explain_unknown_channel("2.8", channels), "the nearest is 2.8.0+cu128"));
  EXPECT_TRUE(list_channels(Stock(matrix + "on_demand: true\n").plan, {}).contains(flavour("2.7.1+cu118")));
  const std::string among_all =
      explain_unknown_channel("2.6.0+cu12", list_channels(Stock(matrix + "on_demand: true\n").plan, {}));
  EXPECT_TRUE(contains(among_all, "/whl/torch-2.6.0+cu124/"));
  EXPECT_LE(split(among_all, '\n').size(), 11U);
}

TEST(Channels, ListAWheelOnceThoughItFitsSeveralCells) {
  Stock stock;
  stock.add("demo/1.0/2.8.0+cu128/cp311/x86_64");
  stock.add("demo/1.0/2.8.0+cu128/cp312/x86_64");
  stock.cell_wheels.push_back(stock.cell_wheels.front());
  stock.cell_wheels.back().cell.python.minor = 13;
  EXPECT_EQ(arrange_channel({flavour("2.8.0+cu128")}, stock.cell_wheels, stock.plan).begin()->second.size(),
            2U);
}

TEST(Channels, KeepASupersededWheelUnlessAnInstallerWouldPreferIt) {
  Stock stock;
  const auto listed = [&] {
    const WheelIndex index = stock.index();
    return arrange_channel({flavour("2.8.0+cu128")}, index.cell_wheels(), stock.plan).begin()->second.size();
  };
  stock.add("demo/1.0/2.8.0+cu128/cp312/x86_64");
  Wheel& newer = stock.add("demo/1.0/2.8.0+cu128/cp312/x86_64");
  EXPECT_EQ(listed(), 2U);
  newer.name.abi = "abi3";
  EXPECT_EQ(listed(), 1U);
  newer.yanked = "";
  EXPECT_EQ(listed(), 2U);
}

TEST(IndexPages, KeepTextAsText) {
  Stock stock;
  Wheel& wheel = stock.add("demo/1.0/2.8.0+cu128/cp312/x86_64");
  wheel.requires_python = ">=3.9,<4";
  wheel.yanked = "\"><script>";
  const Wheels wheels = {stock.cell_wheels[0].wheel};
  const std::string html = project_page(wheel.name.package, wheels, PageFormat::html, "../");
  EXPECT_TRUE(
      contains(html, R"(href="../files/abc1/demo-1.0-1-cp312-cp312-manylinux_2_28_x86_64.whl#sha256=abc1")"))
      << html;
  EXPECT_TRUE(
      contains(html, R"(data-requires-python="&gt;=3.9,&lt;4" data-yanked="&quot;&gt;&lt;script&gt;")"))
      << html;
  wheel.yanked = "";
  EXPECT_TRUE(
      contains(project_page(wheel.name.package, wheels, PageFormat::json, "../"), R"("yanked":true)"));
}

TEST(IndexPages, NegotiateByQuality) {
  EXPECT_EQ(negotiate(""), PageFormat::html);
  EXPECT_EQ(negotiate("*/*"), PageFormat::html);
  EXPECT_EQ(negotiate("application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.1, "
                      "text/html; q=0.01"),
            PageFormat::json);
  EXPECT_EQ(negotiate("*/*;q=0.1, application/vnd.pypi.simple.latest+json"), PageFormat::json);
  EXPECT_EQ(negotiate("application/vnd.pypi.simple.v1+json;q=0.2, application/vnd.pypi.simple.v1+html"),
            PageFormat::versioned_html);
  EXPECT_EQ(negotiate("text/html;q=0, */*"), PageFormat::json);
  EXPECT_EQ(negotiate("TEXT/*"), PageFormat::html);
  EXPECT_EQ(negotiate("image/png"), std::nullopt);
}

TEST(Commands, ForbidSourceReleasesAndTrustOnlyWherePipNeedsIt) {
  const Cell cell = Cell::parse("demo/1.0/2.6.0+cu124/cp312/x86_64").value();
  const Plan plan;
  EXPECT_EQ(install_command(Installer::pip, "http://127.0.0.1:8080/", plan, {cell}),
            "pip install --only-binary demo -f http://127.0.0.1:8080/whl/torch-2.6.0+cu124/ --no-binary "
            "torch demo==1.0");
  EXPECT_EQ(install_command(Installer::uv, "http://yard:80", plan, {cell}),
            "uv pip install --only-binary demo -f http://yard:80/whl/torch-2.6.0+cu124/ --no-binary torch "
            "demo==1.0");
  EXPECT_EQ(client_install_command(Installer::pip, "http://yard:80/a"),
            "pip install --only-binary wheelyard -f http://yard:80/a/client/ --trusted-host yard:80 "
            "--no-index wheelyard");
  for (const char* url : {"https://yard", "http://localhost:1", "http://[::1]:1"}) {
    EXPECT_FALSE(contains(install_command(Installer::pip, url, plan, {cell}), "--trusted-host")) << url;
  }
  EXPECT_TRUE(
      contains(install_command(Installer::pip, "http://127.example", plan, {cell}), "--trusted-host"));
  EXPECT_EQ(client_use_command("http://a;b/"), "python -m wheelyard use 'http://a;b'");
}

TEST(Commands, NameWhatUsersReallyInstall) {
  const Cell cell = Cell::parse("transformer-engine-torch/2.5.0/2.6.0+cu124/cp312/x86_64").value();
  EXPECT_TRUE(install_command(Installer::pip, "https://yard", Plan(), {cell})
                  .ends_with(" transformer-engine-torch==2.5.0 'transformer-engine[pytorch]==2.5.0'"));
  EXPECT_TRUE(
      contains(pyproject_tables("https://yard", Plan(), cell), R"("transformer-engine[pytorch]==2.5.0"])"));
}

TEST(Commands, NameTheCudaOfATorchThatThePackageIndexLacks) {
  const auto lines = [](const std::string& flavour) {
    return requirements_lines("https://yard", Plan(),
                              Cell::parse("demo/1/" + flavour + "/cp312/x86_64").value());
  };
  EXPECT_TRUE(contains(lines("2.6.0+cu124"), "\ntorch==2.6.0\n"));
  EXPECT_TRUE(contains(lines("2.6.0+cu126"), "\ntorch==2.6.0+cu126\n"));
}

TEST(Escape, DecodesOnceWhatItEncoded) {
  EXPECT_EQ(percent_decode("a+b%2Bc%252B%zz%-1%2"), "a+b+c%2B%zz%-1%2");
  std::mt19937 random(3);
  for (int round = 0; round < 500; ++round) {
    std::string text(random() % 12, ' ');
    for (char& c : text) c = static_cast<char>(random());
    EXPECT_EQ(percent_decode(percent_encode(text)), text);
  }
}

}  // namespace
}  // namespace wheelyard
