#include "builder/attempt/journal.hpp"

#include <algorithm>
#include <utility>

#include <re2/re2.h>

#include "base/url.hpp"
#include "diagnose/diagnose.hpp"

namespace wheelyard {
namespace {

constexpr size_t kLongestLine = 1 << 16;
constexpr std::int64_t kBlock = 1 << 20;

}  // namespace

void FileCounter::read(std::string_view line) {
  static const RE2 ninja(R"(^\[(\d{1,6})/(\d{1,6})\])");
  int done = 0;
  int total = 0;
  if (!line.starts_with('[') || !RE2::PartialMatch(line, ninja, &done, &total)) return;
  if (done_ > 0 && done_ == total_ && (done < done_ || total != total_)) earlier_ += total_;
  done_ = done;
  total_ = total;
}

StageCost& Journal::account() {
  const Stage stage = report_.progress.stage.value();
  const auto found = std::ranges::find(report_.costs, stage, &StageCost::stage);
  StageCost& cost = found != report_.costs.end() ? *found : report_.costs.emplace_back(StageCost{stage});
  const auto time = Clock::now();
  cost.seconds += std::chrono::duration<double>(time - std::exchange(entered_, time)).count();
  return cost;
}

void Journal::enter(Stage stage) {
  if (report_.progress.stage) account();
  flush_log();
  lines_before_stage_ = lines_;
  diagnoser_.emplace();
  if (stage == Stage::compile) files_ = {};
  sent_progress_ = report_.progress = {stage, files_.done(), files_.total()};
  say("== " + to_string(stage));
  host_.progress(report_);
}

void Journal::add_cost(const StageCost& cost) {
  StageCost& sum = account();
  sum.cpu_seconds += cost.cpu_seconds;
  sum.peak_memory = std::max(sum.peak_memory, cost.peak_memory);
  sum.cache_hits += cost.cache_hits;
  sum.cache_misses += cost.cache_misses;
  if (!partial_line_.empty()) output("\n");
}

// Whole lines only, so that a credential cannot slip through in two halves.
void Journal::output(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t end = bytes.find('\n');
    const std::string_view part = end == std::string_view::npos ? bytes : bytes.substr(0, end + 1);
    bytes.remove_prefix(part.size());
    partial_line_ += part;
    if (part.back() == '\n' || partial_line_.size() > kLongestLine)
      take_line(std::exchange(partial_line_, {}));
  }
  if (std::ssize(unsent_) > kBlock) flush_log();
}

void Journal::take_line(std::string line) {
  if (line.back() == '\n') ++lines_;
  files_.read(line);
  report_.progress.files_done = files_.done();
  report_.progress.files_total = files_.total();
  unsent_ += contains(line, "://") ? without_credentials(line) : line;
}

void Journal::flush_log() {
  if (unsent_.empty()) return;
  host_.log(unsent_);
  if (diagnoser_) diagnoser_->feed(unsent_);
  unsent_.clear();
}

bool Journal::should_stop() {
  if (Clock::now() - sent_ >= std::chrono::seconds(1)) {
    sent_ = Clock::now();
    flush_log();
    if (std::exchange(sent_progress_, report_.progress) != report_.progress) host_.progress(report_);
  }
  return host_.should_stop();
}

Diagnosis Journal::diagnose(const Error& error) {
  flush_log();
  if (diagnoser_) {
    found_ = diagnoser_->finish(Audience::yard);
    if (found_.line > 0) found_.line += lines_before_stage_;
    diagnoser_.reset();
  }
  const auto* known = dynamic_cast<const Diagnosed*>(&error);
  Diagnosis diagnosis =
      known != nullptr ? describe_cause(known->cause(), {error.what()}, Audience::yard) : found_;
  if (diagnosis.cause != kUnknownCause) {
    if (!error.hint().empty()) diagnosis.remedy += " Otherwise, " + error.hint() + ".";
    return diagnosis;
  }
  if (diagnosis.evidence.empty() || !error.hint().empty()) {
    diagnosis.summary = error.what();
    diagnosis.evidence = {error.what()};
  }
  if (!error.hint().empty()) diagnosis.remedy = error.hint();
  return diagnosis;
}

AttemptReport Journal::finish(Outcome outcome, const std::string& reason) {
  if (!partial_line_.empty()) output("\n");
  if (report_.progress.stage) account();
  report_.outcome = outcome;
  report_.reason = without_credentials(reason);
  flush_log();
  return report_;
}

}  // namespace wheelyard
