#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "store/records/checks.hpp"
#include "store/records/chunks.hpp"
#include "store/records/demand.hpp"
#include "tests/support/yards.hpp"

namespace wheelyard {
namespace {

constexpr size_t kMiB = 1 << 20;

std::string random_bytes(size_t size) {
  std::minstd_rand random(size + 1);
  std::string period(65'521, '\0');  // a prime, so that no two chunks are alike
  for (char& byte : period) byte = static_cast<char>(random());
  std::string bytes;
  while (bytes.size() < size) bytes.append(period, 0, size - bytes.size());
  return bytes;
}

struct Wheels : testing::Test {
  TempDir temp;
  Yard yard{temp / "yard"};

  NewWheel wheel(std::int64_t build, std::string_view bytes = "bytes") {
    return new_wheel(temp.path(), build, bytes);
  }
  std::int64_t count(const std::string& table) {
    return yard.database().integer("SELECT count(*) FROM " + table);
  }
  std::string bytes_of(WheelId id) {
    copy_wheel(yard, id, temp / "copy");
    return read_file(temp / "copy", 1 << 30);
  }
};

TEST_F(Wheels, AShelfThatIsKeptUpToDateEqualsOneThatIsReadAnew) {
  const auto listed = [](const WheelIndex& index) {
    Strings lines;
    for (const CellWheel& cell_wheel : index.cell_wheels()) {
      lines.push_back(cell_wheel.cell.str() + " " + cell_wheel.wheel->name.str() + " " +
                      cell_wheel.wheel->yanked.value_or(""));
    }
    return lines;
  };
  std::minstd_rand random(1);
  WheelId last = 0;
  for (int build = 1; build <= 30; ++build) {
    const Cell cell = demo_cell(std::to_string(random() % 5));
    last = publish_wheel(yard, new_wheel(temp.path(), build, "bytes", cell)).id;
    if (random() % 4 == 0) set_yanked(yard, 1 + static_cast<WheelId>(random()) % last, std::to_string(build));
    if (random() % 3 == 0) continue;
    Yard anew(temp / "yard");
    ASSERT_EQ(listed(*load_wheel_index(yard)), listed(*load_wheel_index(anew)));
  }
  const auto kept = load_wheel_index(yard)->cell_wheels().front().wheel;
  publish_wheel(yard, new_wheel(temp.path(), 99, "bytes", demo_cell("9")));
  EXPECT_EQ(load_wheel_index(yard)->cell_wheels().front().wheel, kept);
}

TEST_F(Wheels, BytesComeBackAtEverySizeAndOffset) {
  std::minstd_rand random(1);
  for (const size_t size : {size_t{0}, size_t{1}, kMiB - 1, kMiB, kMiB + 1, 4 * kMiB, 5 * kMiB + 7}) {
    const std::string bytes = random_bytes(size);
    const Wheel published = publish_wheel(yard, wheel(size, bytes));
    EXPECT_EQ(published.sha256, sha256_hex(bytes));
    EXPECT_EQ(published.size, size);
    EXPECT_TRUE(bytes_of(published.id) == bytes) << size;

    std::string buffer(300'000, '\0');
    for (int i = 0; i < 20; ++i) {
      const size_t offset = i == 0 ? size : random() % (size + 1);
      const size_t got = read_wheel(yard, published.id, offset, buffer);
      EXPECT_EQ(got, std::min({buffer.size(), size - offset, kMiB - offset % kMiB}));
      EXPECT_EQ(bytes.compare(offset, got, buffer, 0, got), 0);
    }
  }
}

TEST_F(Wheels, KeepAllThatIsKnownOfThem) {
  NewWheel source = wheel(7);
  source.requires_python = ">=3.9";
  source.gpus = {*Gpu::parse("8.0"), *Gpu::parse("9.0a+PTX")};
  source.original_sha256 = "abc";
  source.cell_wheels = {{demo_cell(),
                         false,
                         WheelOrigin::built,
                         {"spec", "release", "test"},
                         Evidence::gpu_tested,
                         {"it's \"noted\""},
                         {"made so"}},
                        {.cell = demo_cell("1.0", "cp313")}};
  const Wheel published = publish_wheel(yard, source);

  Yard other(temp / "yard");
  const auto index = load_wheel_index(other);
  ASSERT_EQ(index->cell_wheels().size(), 2);
  const CellWheel& cell_wheel = *index->served(demo_cell());
  EXPECT_EQ(std::tie(cell_wheel.cxx11abi, cell_wheel.evidence, cell_wheel.notes, cell_wheel.build_notes,
                     cell_wheel.origin, cell_wheel.key),
            std::tuple(false, Evidence::gpu_tested, source.cell_wheels[0].notes, Strings{"made so"},
                       WheelOrigin::built, source.cell_wheels[0].key));
  EXPECT_EQ(cell_wheel.wheel, index->served(demo_cell("1.0", "cp313"))->wheel);
  EXPECT_EQ(cell_wheel.wheel->gpus, source.gpus);
  EXPECT_EQ(cell_wheel.wheel->requires_python, ">=3.9");
  EXPECT_EQ(cell_wheel.wheel->metadata_sha256, sha256_hex(wheel_metadata(other, published.id)));
  EXPECT_FALSE(cell_wheel.wheel->attempt);
  EXPECT_EQ(imported_from(other, "abc"), std::vector{published.id});
  EXPECT_EQ(find_wheel(other, published.sha256, published.name.str())->id, published.id);
  EXPECT_FALSE(find_wheel(other, std::string(64, '0'), published.name.str()));
}

TEST_F(Wheels, TheNewestThatIsNotYankedIsServed) {
  const WheelId newer = publish_wheel(yard, wheel(10)).id;
  const WheelId older = publish_wheel(yard, wheel(9)).id;
  const auto before = load_wheel_index(yard);
  EXPECT_EQ(load_wheel_index(yard), before);
  EXPECT_EQ(before->served(demo_cell())->wheel->id, newer);

  set_yanked(yard, newer, "");
  EXPECT_EQ(load_wheel_index(yard)->served(demo_cell())->wheel->id, older);
  set_yanked(yard, older, "bad");
  EXPECT_EQ(load_wheel_index(yard)->served(demo_cell()), nullptr);
  set_yanked(yard, newer, std::nullopt);
  EXPECT_EQ(load_wheel_index(yard)->served(demo_cell())->wheel->id, newer);
  EXPECT_FALSE(before->cell_wheels()[1].wheel->yanked);
}

TEST_F(Wheels, AFitIsReplacedWhateverItsVersionsSpelling) {
  publish_wheel(yard, wheel(1));
  CellWheel cell_wheel = load_wheel_index(yard)->cell_wheels()[0];
  cell_wheel.cell = demo_cell("1.0.0");
  cell_wheel.evidence = Evidence::tested;
  save_cell_wheel(yard, cell_wheel);
  ASSERT_EQ(load_wheel_index(yard)->cell_wheels().size(), 1);
  EXPECT_EQ(load_wheel_index(yard)->served(demo_cell())->evidence, Evidence::tested);
}

TEST_F(Wheels, BuildNumbersAndNamesAreNeverUsedTwice) {
  const UnixTime start = now();
  const std::int64_t first = next_build_number(yard);
  EXPECT_GE(first, start);
  EXPECT_GT(next_build_number(yard), first);

  const WheelId id = publish_wheel(yard, wheel(first + 5000, "first")).id;
  EXPECT_EQ(next_build_number(yard), first + 5001);
  EXPECT_THROW(publish_wheel(yard, wheel(first + 5000, "second")), Error);
  EXPECT_EQ(bytes_of(id), "first");
}

TEST_F(Wheels, AFailedPublishLeavesNothing) {
  const auto pages = [&] { return yard.database().integer("SELECT * FROM pragma_page_count"); };
  const std::int64_t empty = pages();
  NewWheel source = wheel(1, random_bytes(9 * kMiB));
  source.attempt = 404;  // its row is refused, after all its chunks are in
  EXPECT_THROW(publish_wheel(yard, source), Error);
  EXPECT_EQ(count("chunks") + count("unpublished") + count("wheels") + count("fits"), 0);
  EXPECT_EQ(pages(), empty);

  source.attempt.reset();
  yard.database().run_script("PRAGMA max_page_count = 130");  // the disk fills after the first chunks
  EXPECT_THROW(publish_wheel(yard, source), Fault);
  EXPECT_EQ(count("chunks") + count("unpublished") + count("wheels"), 0);

  yard.database().run_script("PRAGMA max_page_count = 100000");
  EXPECT_EQ(publish_wheel(yard, source).size, 9 * kMiB);
}

TEST(Sweep, TakesTheChunksOfTheDeadAndNotOfTheLiving) {
  const TempDir temp;
  write_file(temp / "bytes", random_bytes(2 * kMiB));
  const pid_t child = fork();  // before this process has a connection
  if (child == 0) {
    Yard yard(temp.path());
    Upload upload(yard);
    upload.copy_from(temp / "bytes");
    raise(SIGSTOP);
    _exit(1);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, WUNTRACED), child);
  ASSERT_TRUE(WIFSTOPPED(status));

  Yard yard(temp.path());
  const auto chunks_after_sweep = [&] {
    sweep_unpublished(yard);
    return yard.database().integer("SELECT count(*) FROM chunks");
  };
  publish_wheel(yard, new_wheel(temp.path(), 1, "published"));
  Upload own(yard);
  own.copy_from(temp / "bytes");
  EXPECT_EQ(chunks_after_sweep(), 5);
  EXPECT_EQ(load_wheel_index(yard)->cell_wheels().size(), 1);

  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  EXPECT_EQ(chunks_after_sweep(), 3);
}

TEST_F(Wheels, TheWalStaysSmallUnderDownloads) {
  const WheelId served = publish_wheel(yard, wheel(1, random_bytes(kMiB))).id;
  const NewWheel large = wheel(2, "");
  std::filesystem::resize_file(large.file, 160 * kMiB);
  std::atomic<bool> grew = false;
  const auto download = [&](const std::stop_token& stop) {
    for (std::string buffer(kMiB, '\0'); !stop.stop_requested();) {
      EXPECT_EQ(read_wheel(yard, served, 0, buffer), kMiB);
      if (std::filesystem::file_size(temp / "yard/yard.db-wal") > 64 * kMiB) grew = true;
    }
  };
  const std::jthread first(download), second(download);
  publish_wheel(yard, large);
  EXPECT_FALSE(grew);
}

TEST_F(Wheels, AMissingChunkIsAnErrorAndNotAnEarlyEnd) {
  const WheelId id = publish_wheel(yard, wheel(1, random_bytes(2 * kMiB))).id;
  yard.database().run_script("DELETE FROM chunks WHERE position = 1");
  EXPECT_THROW(bytes_of(id), Error);
}

TEST_F(Wheels, DownloadsAddUp) {
  const WheelId id = publish_wheel(yard, wheel(1)).id;
  record_downloads(yard, {{id, 2}, {id + 1, 9}});
  record_downloads(yard, {{id, 3}});
  EXPECT_EQ(yard.database().integer("SELECT sum(count) FROM downloads"), 5);
}

TEST_F(Wheels, KeepEachChecksLastResultForEachDevice) {
  using enum Check::Result;
  const Check load{"load", passed, "it loads"};
  const Check on_hopper{"gpu_test", passed, "", std::nullopt, "9.0"};
  const Check on_ampere{"gpu_test", failed, "no kernel image", "a-cause", "8.0"};
  NewWheel source = wheel(1);
  source.cell_wheels = {{.cell = demo_cell(), .checks = {load, {"gpu_test", skipped}}},
                        {.cell = demo_cell("1.0", "cp313")}};
  publish_wheel(yard, source);
  CellWheel served = *load_wheel_index(yard)->served(demo_cell());
  EXPECT_EQ(load_checks(yard, served), source.cell_wheels[0].checks);

  for (const Check& check : {on_hopper, on_ampere}) {
    served.checks = {load, check};
    save_cell_wheel(yard, served);
  }
  EXPECT_EQ(load_checks(yard, served), (std::vector{load, on_ampere, on_hopper}));
  EXPECT_TRUE(load_checks(yard, *load_wheel_index(yard)->served(demo_cell("1.0", "cp313"))).empty());
}

}  // namespace
}  // namespace wheelyard
