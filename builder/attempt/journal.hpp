// The record of one running attempt: its log, progress and costs, passed to its host about once a second.
#pragma once

#include <stop_token>

#include "base/error.hpp"
#include "builder/attempt/request.hpp"
#include "builder/host/reporter.hpp"
#include "diagnose/diagnose.hpp"

namespace wheelyard {

// Counts compiled files from ninja's "[3/28]" lines. A package may run ninja several times.
class FileCounter {
 public:
  void read(std::string_view line);
  int done() const { return earlier_ + done_; }
  int total() const { return earlier_ + total_; }

 private:
  int earlier_ = 0;
  int done_ = 0;
  int total_ = 0;
};

class Journal : public Reporter {
 public:
  explicit Journal(AttemptHost& host) : host_(host) {}

  AttemptReport& report() { return report_; }
  // Time and costs go to this stage from now on. A stage that is entered again adds to its account.
  void enter(Stage stage);
  // For an error that ended the present stage, from that stage's log.
  Diagnosis diagnose(const Error& error);
  // Passes on the rest of the log.
  AttemptReport finish(Outcome outcome, const std::string& reason = {});

  void output(std::string_view bytes) override;
  bool should_stop() override;
  void add_cost(const StageCost& cost) override;

 private:
  using Clock = std::chrono::steady_clock;

  StageCost& account();
  void take_line(std::string line);
  void flush_log();

  AttemptHost& host_;
  AttemptReport report_;
  std::string partial_line_;
  std::string unsent_;
  std::int64_t lines_ = 0;
  std::int64_t lines_before_stage_ = 0;
  std::optional<Diagnoser> diagnoser_{std::in_place};  // until it has given `found_`
  Diagnosis found_;
  FileCounter files_;
  Progress sent_progress_;
  Clock::time_point entered_ = Clock::now();
  Clock::time_point sent_ = Clock::now();
};

}  // namespace wheelyard
