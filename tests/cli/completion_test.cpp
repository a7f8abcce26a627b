#include "cli/parser/completion.hpp"

#include <gtest/gtest.h>

namespace wheelyard {
namespace {

TEST(Completion, OffersWhatTheCommandsDescribe) {
  bool follow = false;
  Path data;
  const Command add{
      "add", "Add one", {{"NAME", &data}, {"--data", &data, "Where"}, {"-f,--follow", &follow, "On"}}};
  const std::vector<Command> commands{{"plan", "List"},
                                      {.name = "token", .help = "Keys", .subcommands = {add}}};

  EXPECT_EQ(completions(commands, {}), "plan\tList\ntoken\tKeys\n");
  EXPECT_EQ(completions(commands, {"--v"}), "--version\tPrint the version\n");
  EXPECT_EQ(completions(commands, {"token", ""}), "add\tAdd one\n");
  EXPECT_EQ(completions(commands, {"token", "add", "-f", "-"}),
            "--data\tWhere\n-f\tOn\n--follow\tOn\n--help\tPrint the help\n");
  EXPECT_EQ(completions(commands, {"token", "add", "--data", "-"}), "");
  EXPECT_EQ(completions(commands, {"token", "add", ""}), "");
}

}  // namespace
}  // namespace wheelyard
