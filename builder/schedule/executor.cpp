#include "builder/schedule/executor.hpp"

#include <fmt/core.h>

#include "builder/attempt/pipeline.hpp"
#include "builder/attempt/reuse.hpp"
#include "builder/cache/trim.hpp"
#include "store/wheels.hpp"

namespace wheelyard {
namespace {

Path work_folder(const Yard& yard) {
  return yard.folder() / "cache/work";
}

void record_failure(Journal& journal, const Error& error) {
  const Diagnosis diagnosis = diagnose_failure(error, journal);
  const bool says_more = diagnosis.cause != "unknown" && dynamic_cast<const Diagnosed*>(&error) == nullptr;
  journal.attempt().diagnosis = diagnosis;
  journal.finish(Outcome::failed, says_more ? diagnosis.summary : error.what());
}

// For work that belongs to no attempt, and so has no log.
class Unrecorded : public Reporter {
 public:
  explicit Unrecorded(std::stop_token stop) : stop_(std::move(stop)) {}
  void output(std::string_view /*bytes*/) override {}
  bool should_stop() override { return stop_.stop_requested(); }

 private:
  std::stop_token stop_;
};

}  // namespace

Limits step_limits(Capacity capacity, Bounds bounds) {
  return {.memory_mb = capacity.memory_mb,
          .processes = 1024 + 64 * capacity.cores,
          .time = std::chrono::minutes(bounds.time_limit_minutes),
          .disk_bytes = std::int64_t{bounds.disk_limit_mb} << 20,
          .cache_bytes = bounds.cache_bytes};
}

LocalExecutor::LocalExecutor(Yard& yard, std::unique_ptr<Sandbox> sandbox, Limits limits, bool use_cache)
    : yard_(yard), sandbox_(std::move(sandbox)), limits_(limits), use_cache_(use_cache) {}

void LocalExecutor::take_over() {
  sandbox_->remove_leftovers();
  remove_tree(work_folder(yard_));
}

Outcome LocalExecutor::execute(const Assignment& assignment, std::stop_token stop) {
  Journal journal(yard_, assignment.spec, std::move(stop));
  const Outcome after_fault = assignment.last_try ? Outcome::blocked : Outcome::interrupted;
  const auto holds =
      std::make_shared<CacheHolds>();  // outlasts the trimming, so that a sibling finds its toolchain
  try {
    Order order = make_order(assignment.spec, assignment.plan->catalogue(), assignment.jobs, use_cache_);
    order.pythons_left = assignment.pythons_left
                             ? *assignment.pythons_left
                             : pythons_left(assignment.spec, *assignment.plan, *load_shelf(yard_));
    const TempDir scratch(work_folder(yard_));
    Workshop workshop{*sandbox_, journal, yard_.folder() / "cache", scratch.path(), limits_, holds};
    make_green(yard_, workshop, journal, order);
    journal.finish(Outcome::succeeded);
  } catch (const Stopped&) {
    journal.finish(journal.was_cancelled() ? Outcome::cancelled : Outcome::interrupted, "it was stopped");
  } catch (const Blocked& blocked) {
    journal.finish(Outcome::blocked, blocked.sentence());
  } catch (const Fault& fault) {
    journal.finish(after_fault, fault.sentence());
  } catch (const std::filesystem::filesystem_error& fault) {
    journal.finish(after_fault, fault.what());
  } catch (const Error& error) {
    record_failure(journal, error);
  } catch (const std::exception& error) {
    record_failure(journal, Error(error.what()));
  }
  keep_within_budget(yard_.folder() / "cache", limits_.cache_bytes);
  return journal.attempt().outcome;
}

void LocalExecutor::fetch_ahead(const Assignment& assignment, std::stop_token stop) {
  Unrecorded reporter(std::move(stop));
  const TempDir scratch(work_folder(yard_));
  Workshop workshop{*sandbox_, reporter, yard_.folder() / "cache", scratch.path(), limits_};
  fetch_all(workshop, make_order(assignment.spec, assignment.plan->catalogue(), assignment.jobs, use_cache_));
}

}  // namespace wheelyard
