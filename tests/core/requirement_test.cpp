#include "core/pep/requirement.hpp"

#include <random>

#include <gtest/gtest.h>

#include "base/text.hpp"

namespace wheelyard {
namespace {

std::string parts(std::string_view text) {
  const auto read = Requirement::parse(text);
  if (!read) return "refused";
  return join({read->package.str(), read->extras, read->specifier, read->url.value_or("-"),
               read->marker.value_or("-")},
              "|");
}

TEST(Requirement, ReadsEachFormOfPep508) {
  EXPECT_EQ(parts("Flash_Attn"), "flash-attn|||-|-");
  EXPECT_EQ(parts("Torch[opt, b] (>= 2.1, <3) ; extra == 'gpu'"), "torch|[opt,b]|>=2.1,<3|-|extra == 'gpu'");
  EXPECT_EQ(parts("a==1.0+cu124;os_name=='posix'"), "a||==1.0+cu124|-|os_name=='posix'");
  EXPECT_EQ(parts("a @ https://example.org/a.zip ; os_name=='posix'"),
            "a|||https://example.org/a.zip|os_name=='posix'");
  for (const char* wrong :
       {"", ">=1", "two words", "./folder", "--index-url=x", "git+https://example.org/a", "a[b"}) {
    EXPECT_EQ(parts(wrong), "refused") << wrong;
  }
  EXPECT_TRUE(Requirement::parse("a; os_name == 'nt' and extra == 'b'")->is_for_extra());
  EXPECT_FALSE(Requirement::parse("extra; os_name == 'nt'")->is_for_extra());
}

TEST(Requirement, ReadsItsOwnPartsBackHoweverItIsDamaged) {
  const std::string sound = "Torch[a,b] (>= 2.1, <3) @ ; extra == 'gpu'";
  std::mt19937 random(3);
  int read_count = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = sound;
    for (int cuts = 0; cuts < 3 && !text.empty(); ++cuts) text.erase(random() % text.size(), random() % 12);
    const auto read = Requirement::parse(text);
    if (!read) continue;
    ++read_count;
    const std::string again = read->package.str() + read->extras + read->specifier +
                              (read->url ? " @ " + *read->url : "") +
                              (read->marker ? " ; " + *read->marker : "");
    EXPECT_EQ(parts(again), parts(text)) << text;
  }
  EXPECT_GT(read_count, 100);
}

}  // namespace

}  // namespace wheelyard
