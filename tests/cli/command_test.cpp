#include "cli/parser/command.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "cli/commands/commands.hpp"

namespace wheelyard {
namespace {

struct Ran {
  int status;
  std::string errors;
};

Ran run(const Command& command, std::vector<const char*> words) {
  words.insert(words.begin(), "wheelyard");
  testing::internal::CaptureStderr();
  const int status = run_command_line({command}, static_cast<int>(words.size()), words.data());
  return {status, testing::internal::GetCapturedStderr()};
}

TEST(CommandLine, FillsEachKindOfArgument) {
  CommonOptions options;
  Strings selectors;
  const Command command{
      "plan", "", {{"SELECTOR", &selectors}, options.data_argument(), options.json_argument()}, [] {
        return 0;
      }};
  EXPECT_EQ(run(command, {"plan", "a", "--data", "my yard", "b", "--json"}).status, 0);
  EXPECT_EQ(selectors, (Strings{"a", "b"}));
  EXPECT_EQ(options.data, "my yard");
  EXPECT_TRUE(options.json);
}

TEST(CommandLine, TellsWrongInputFromFailedWork) {
  const Ran wrong = run({"plan", "", {}, []() -> int { throw InputError("bad file", "mend it"); }}, {"plan"});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_EQ(wrong.errors, "error: bad file\nhint: mend it\n");
  EXPECT_EQ(run({"plan", "", {}, []() -> int { throw Fault("no disk"); }}, {"plan"}).status, 1);
}

TEST(CommandLine, SuggestsTheNearestCommand) {
  const Ran ran = run(build_command(), {"biuld"});
  EXPECT_EQ(ran.status, 2);
  EXPECT_EQ(ran.errors, "error: there is no command \"biuld\"\nhint: did you mean `build`?\n");
}

TEST(CommandLine, RefusesLimitsOutOfRange) {
  const Ran ran = run(build_command(), {"build", "--cores", "0"});
  EXPECT_EQ(ran.status, 2);
  EXPECT_EQ(ran.errors, "error: --cores 0 is out of range\nhint: give a number from 1 to 4096\n");
}

}  // namespace
}  // namespace wheelyard
