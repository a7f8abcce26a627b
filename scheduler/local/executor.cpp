#include "scheduler/local/executor.hpp"

#include <utility>

#include "base/url.hpp"
#include "builder/cache/trim.hpp"
#include "scheduler/attempt/publish.hpp"
#include "scheduler/attempt/request.hpp"
#include "store/records/attempts.hpp"
#include "store/records/logs.hpp"
#include "store/records/pins.hpp"
#include "store/records/queue.hpp"
#include "store/records/snapshot.hpp"
#include "store/records/wheels.hpp"

namespace wheelyard {
namespace {

class YardHost : public AttemptHost {
 public:
  YardHost(Yard& yard, Attempt& attempt, std::stop_token stop)
      : yard_(yard), attempt_(attempt), stop_(std::move(stop)) {}

  void log(std::string_view lines) override { append_log(yard_, attempt_.id, lines); }
  void progress(const AttemptReport& report) override {
    attempt_.take(report);
    save_attempt(yard_, attempt_);
  }
  bool should_stop() override {
    const std::int64_t revision = yard_.work_revision();
    if (std::exchange(seen_revision_, revision) != revision)
      is_cancelled_ = cancel_requested(yard_, attempt_.id);
    return is_cancelled_ || stop_.stop_requested();
  }
  void copy_wheel(const WheelFile& wheel, const Path& to) override { copy_named_wheel(yard_, wheel, to); }
  std::int64_t next_build_number() override { return wheelyard::next_build_number(yard_); }

  bool is_cancelled() const { return is_cancelled_; }

 private:
  Yard& yard_;
  Attempt& attempt_;
  std::stop_token stop_;
  std::int64_t seen_revision_ = -1;
  bool is_cancelled_ = false;
};

}  // namespace

LocalExecutor::LocalExecutor(Yard& yard, std::unique_ptr<Sandbox> sandbox, Limits limits, bool use_cache)
    : yard_(yard),
      sandbox_(std::move(sandbox)),
      site_{*sandbox_, yard.folder() / "cache", yard.folder() / "cache/work", limits},
      use_cache_(use_cache) {}

void LocalExecutor::take_over() {
  sandbox_->remove_leftovers();
  remove_tree(site_.work);
}

Outcome LocalExecutor::execute(const Assignment& assignment, std::stop_token stop) {
  const Spec& spec = assignment.spec;
  const BuildRequest request =
      make_request(yard_, take_snapshot(yard_, assignment.plan), spec, assignment.jobs, use_cache_);
  Attempt attempt = start_attempt(yard_, spec);
  YardHost host(yard_, attempt, stop);
  BuildResult result;  // its leases outlast the trimming, so that a sibling finds its toolchain
  try {
    result = build(request, site_, host);
    attempt.take(result.report);
    if (result.commit) save_pins(yard_, {{source_pin(spec.recipe->source), *result.commit}});
    publish_result(yard_, spec, attempt, result);
  } catch (const Error& error) {
    attempt.outcome = dynamic_cast<const Fault*>(&error) != nullptr ? Outcome::interrupted : Outcome::failed;
    attempt.reason = without_credentials(error.sentence());
  } catch (const std::exception& error) {
    const bool is_fault = dynamic_cast<const std::filesystem::filesystem_error*>(&error) != nullptr;
    attempt.outcome = is_fault ? Outcome::interrupted : Outcome::failed;
    attempt.reason = without_credentials(error.what());
  }
  result.scratch.reset();

  if (attempt.outcome == Outcome::interrupted && host.is_cancelled()) attempt.outcome = Outcome::cancelled;
  if (attempt.outcome == Outcome::interrupted && !attempt.needs && assignment.last_try &&
      !stop.stop_requested())
    block_for_now(attempt);
  log_outcome(yard_, attempt);
  save_attempt(yard_, attempt);
  keep_within_budget(site_.cache, site_.limits.cache_bytes);
  return attempt.outcome;
}

void LocalExecutor::fetch_ahead(const Snapshot& snapshot, const Spec& spec,
                                const std::function<bool()>& should_stop) {
  fetch_all(make_request(yard_, snapshot, spec, 1, use_cache_), site_, side_hooks(yard_, should_stop));
}

}  // namespace wheelyard
