// The routes on a real yard, without a socket. The test holds the scheduler's lock and plays its part.
#include <future>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/file_lock.hpp"
#include "base/json.hpp"
#include "server/http/conditional.hpp"
#include "server/router.hpp"
#include "server/state/response_cache.hpp"
#include "server/state/waiting_guesses.hpp"
#include "service/request.hpp"
#include "store/records/attempts.hpp"
#include "store/records/logs.hpp"
#include "store/records/wheels.hpp"

namespace wheelyard {
namespace {

using namespace std::chrono_literals;

const std::string kGuessPath =
    "/o/r/releases/download/v1/demo-1.0+cu12torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64.whl";

Path write_matrix(const TempDir& folder) {
  write_file(
      folder / "matrix.yaml",
      "axes: {torch: [2.6], python: [3.12], arch: [x86_64]}\non_demand: true\npackages: [{name: demo}]\n");
  return folder / "matrix.yaml";
}

class Routes : public testing::Test {
 protected:
  Routes() {
    scheduler.lock();
    context.emplace(yard, plan);
  }

  Reply send(std::string method, std::string_view target) {
    return dispatch(Request::from_target(std::move(method), target), *context);
  }
  Response get(std::string_view target) { return std::get<Response>(send("GET", target)); }
  std::shared_ptr<Wait> hold() { return std::get<std::shared_ptr<Wait>>(send("GET", kGuessPath)); }

  static Response answer_to(const std::shared_ptr<Wait>& wait) {
    const auto promise = std::make_shared<std::promise<Response>>();
    auto future = promise->get_future();
    wait->on_answer([promise](Response response) { promise->set_value(std::move(response)); });
    return future.wait_for(20s) == std::future_status::ready ? future.get() : text_response(0, "no answer");
  }

  Wheel publish() {
    const Path file = folder / "demo-1.0-1-cp312-cp312-linux_x86_64.whl";
    write_file(file, "bytes");
    return publish_wheel(
        yard, {.file = file, .metadata = "Name: demo\n", .cell_wheels = {{.cell = cell, .cxx11abi = false}}});
  }

  Attempt start() { return start_attempt(yard, std::get<Spec>(plan.current()->spec_for(cell))); }

  const Cell cell = *Cell::parse("demo/1.0/2.6.0+cu124/cp312/x86_64");
  TempDir folder;
  Yard yard{folder / "yard"};
  LivePlan plan{write_matrix(folder), yard, Lookup::none};
  FileLock scheduler{scheduler_lock_file(yard)};
  std::optional<Context> context;
};

TEST_F(Routes, AHundredGuessesMakeOneBuildAndAllGetItsWheel) {
  std::vector<std::shared_ptr<Wait>> waits;
  for (int i = 0; i < 100; ++i) waits.push_back(hold());
  ASSERT_EQ(load_work(yard)->queue.size(), 1U);
  EXPECT_EQ(load_work(yard)->queue[0].priority, Priority::request);
  const Wheel wheel = publish();
  for (const auto& wait : waits) {
    EXPECT_EQ(answer_to(wait).header("Location"),
              "../../../../../files/" + wheel.sha256 + "/" + wheel.name.str());
  }
  context->demand.flush();
  EXPECT_EQ(list_misses(yard).at(0).wanted, cell.str());
  EXPECT_EQ(list_misses(yard).at(0).count, 100);
}

TEST_F(Routes, LookingBuildsNothing) {
  EXPECT_EQ(std::get<Response>(send("HEAD", kGuessPath)).status, 404);
  EXPECT_TRUE(contains(get("/api/v1/guess?url=" + kGuessPath).text(), R"("buildable":true)"));
  EXPECT_TRUE(load_work(yard)->queue.empty());
}

TEST_F(Routes, ADryRunTellsTheWaitAndQueuesNothing) {
  const auto ask = [&](std::string_view version, bool is_dry_run) {
    Request request = Request::from_target("POST", "/api/v1/requests");
    request.headers = {{"content-type", "application/json"}};
    request.body = dump({{"package", "demo"},
                         {"version", version},
                         {"flavour", "2.6.0+cu124"},
                         {"python", "cp312"},
                         {"arch", "x86_64"},
                         {"dry_run", is_dry_run}});
    return Json::parse(std::get<Response>(dispatch(request, *context)).text());
  };
  const Json alone = ask("1.0", true);
  EXPECT_EQ(alone.at("work_state"), "idle");
  EXPECT_EQ(alone.at("seconds_left_basis"), "guess");
  EXPECT_TRUE(load_work(yard)->queue.empty());
  ask("2.0", false);
  EXPECT_EQ(ask("1.0", true).at("seconds_left"), 2 * alone.at("seconds_left").get<int>());
  publish();
  EXPECT_TRUE(ask("1.0", true).at("seconds_left").is_null());
}

TEST_F(Routes, AFailureAnswersThoseWhoWaitAndThoseWhoComeLater) {
  const auto wait = hold();
  Attempt attempt = start();
  append_log(yard, attempt.id, "a.cu(1): error: no\n");
  attempt.outcome = Outcome::failed;
  attempt.progress.stage = Stage::compile;
  attempt.reason = "nvcc gave up";
  attempt.diagnosis = {.cause = "some-cause", .summary = "It is wrong", .remedy = "Patch it"};
  save_attempt(yard, attempt);
  for (const Response& response : {answer_to(wait), get(kGuessPath)}) {
    EXPECT_EQ(response.status, 404);
    EXPECT_EQ(response.text(),
              "the build of " + cell.str() +
                  " failed at its compile step: nvcc gave up\n"
                  "Cause: It is wrong (some-cause)\nRemedy: Patch it\nThe log ends:\n  a.cu(1): error: no\n");
  }
}

TEST_F(Routes, ABlockedCellEndsTheWait) {
  const auto wait = hold();
  Attempt attempt = start();
  attempt.outcome = Outcome::blocked;
  attempt.reason = "its torch cannot be fetched";
  save_attempt(yard, attempt);
  EXPECT_TRUE(contains(answer_to(wait).text(), "is blocked: its torch cannot be fetched"));
}

TEST_F(Routes, NobodyWaitsForASchedulerThatHasGone) {
  const auto wait = hold();
  scheduler.unlock();
  EXPECT_TRUE(contains(answer_to(wait).text(), "nothing builds"));
  EXPECT_EQ(get(kGuessPath).status, 404);
}

TEST_F(Routes, AHoldPassesAndTheBuildGoesOn) {
  context.emplace(yard, plan, ServerOptions{.hold = 0s});
  EXPECT_TRUE(contains(get(kGuessPath).text(), "number 1 in the queue"));
  context.emplace(yard, plan, ServerOptions{.hold = 1s});
  start();
  const Response response = answer_to(hold());
  EXPECT_EQ(response.status, 404);
  EXPECT_TRUE(contains(response.text(), "is being built")) << response.text();
}

TEST_F(Routes, HeldRequestsAreLimitedAndAnsweredAtAStop) {
  context.emplace(yard, plan, ServerOptions{.held_requests = 2});
  auto leaves = hold();
  const auto stays = hold();
  EXPECT_EQ(get(kGuessPath).status, 503);
  leaves.reset();
  const auto next = hold();
  context->waiting->close();
  for (const Response& response : {answer_to(stays), answer_to(next), get(kGuessPath)}) {
    EXPECT_EQ(response.status, 503);
    EXPECT_TRUE(contains(response.text(), "stopping"));
  }
}

TEST_F(Routes, ErrorsAreJsonUnderTheApiAndTextElsewhere) {
  EXPECT_TRUE(get("/api/v1/nothing").text().starts_with(R"({"error":)"));
  EXPECT_EQ(get("/nothing").status, 404);
  EXPECT_EQ(get("/api/v1/guess").status, 400);
  EXPECT_EQ(get(kGuessPath + "?python=snake").status, 400);
  EXPECT_EQ(std::get<Response>(send("DELETE", "/healthz")).header("Allow"), "GET, HEAD");
}

TEST_F(Routes, AnAnswerIsRepeatedOnlyUntilTheYardOrThePlanChanges) {
  const Request page = Request::from_target("GET", "/whl/torch-2.6.0+cu124/");
  const auto recalled = [&](const Request& request) { return context->response_cache->recall(request); };
  EXPECT_FALSE(recalled(page));
  const Response first = get(page.path);
  ASSERT_TRUE(recalled(page));
  EXPECT_EQ(recalled(page)->text(), first.text());
  for (const char* name : {"accept", "if-none-match", "authorization", "host", "origin"}) {
    EXPECT_FALSE(recalled({.method = "GET", .path = page.path, .headers = {{name, "x"}}})) << name;
  }
  publish();
  EXPECT_FALSE(recalled(page));
  get(page.path);
  EXPECT_TRUE(contains(recalled(page)->text(), "demo-1.0"));
  write_file(folder / "matrix.yaml", "axes: {torch: [2.6], python: [3.13]}\npackages: [{name: other}]\n");
  plan.refresh();
  EXPECT_FALSE(recalled(page));
}

TEST_F(Routes, ARepeatedMissIsCountedAndOneThatASchedulerWouldBuildIsNotRepeated) {
  const Request refused = Request::from_target("GET", replace_all(kGuessPath, "demo", "other"));
  get(refused.path);  // it is noted for an admin, which changes the yard
  get(refused.path);
  ASSERT_TRUE(context->response_cache->recall(refused));
  context->demand.flush();
  EXPECT_EQ(list_misses(yard).at(0).count, 3);
  scheduler.unlock();
  EXPECT_TRUE(contains(get(kGuessPath).text(), "serves only"));
  EXPECT_FALSE(context->response_cache->recall(Request::from_target("GET", kGuessPath)));
}

TEST_F(Routes, ChangesNeedAnAdministratorEvenOnAPublicYard) {
  EXPECT_EQ((Route{"DELETE", "/new", {}}).access, Access::admin);
  const auto status = [&](const std::string& secret) {
    Request request{.method = "POST", .headers = {{"authorization", "Bearer " + secret}}};
    return admit(request, Access::admin, *context).value_or(Response()).status;
  };
  EXPECT_EQ(status(""), 401);
  EXPECT_EQ(status(create_token(yard, "a", Scope::request, "")), 403);
  EXPECT_EQ(status(create_token(yard, "b", Scope::admin, "")), 200);
}

TEST_F(Routes, MissesAreCountedWithinABound) {
  context->demand.count_miss("first", "");
  for (size_t i = 0; i < DemandCounter::kMaxMisses; ++i) context->demand.count_miss(std::to_string(i), "");
  context->demand.count_miss("first", "");
  for (int i = 0; i < 5; ++i) context->demand.count_miss("too late", "");
  context->demand.flush();
  EXPECT_EQ(list_misses(yard).at(0).wanted, "first");
}

TEST(Range, HasThreeFormsAndIgnoresTheRest) {
  constexpr std::int64_t kSize = 5'000'000'000;
  EXPECT_EQ(parse_range("bytes=2-4", kSize), (ByteRange{2, 3}));
  EXPECT_EQ(parse_range("bytes=4999999990-", kSize), (ByteRange{kSize - 10, 10}));
  EXPECT_EQ(parse_range("bytes=-10", kSize), (ByteRange{kSize - 10, 10}));
  EXPECT_EQ(parse_range("bytes=-10", 4), (ByteRange{0, 4}));
  EXPECT_EQ(parse_range("bytes=1-99999999999999999999", 4), (ByteRange{1, 3}));
  for (const char* outside : {"bytes=4-", "bytes=-0"}) EXPECT_EQ(parse_range(outside, 4).value().size, 0);
  for (const char* ignored :
       {"", "bytes=", "bytes=-", "bytes=3-1", "bytes=0-1,2-3", "lines=1-2", "bytes=a-"}) {
    EXPECT_FALSE(parse_range(ignored, 4)) << ignored;
  }
}

}  // namespace
}  // namespace wheelyard
