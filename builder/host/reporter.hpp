// How work in progress is heard from, and how it ends early.
#pragma once

#include <functional>

#include "base/error.hpp"
#include "core/state/attempt.hpp"

namespace wheelyard {

// Ends work that was asked to stop. It is no Error, so that nothing takes it for a failure.
struct Stopped : std::exception {};

// This machine cannot do the work, through no fault of the package.
class Blocked : public Error {
 public:
  using Error::Error;
};

inline bool is_infrastructure_error(const Error& error) {
  return dynamic_cast<const Fault*>(&error) != nullptr || dynamic_cast<const Blocked*>(&error) != nullptr;
}

// A failure whose cause, an id of data/causes.yaml, is known without reading the log.
class Diagnosed : public Error {
 public:
  Diagnosed(const std::string& message, std::string cause, std::string hint = {})
      : Error(message, std::move(hint)), cause_(std::move(cause)) {}
  const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

// Takes the output of work in progress, and says when to give it up.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void output(std::string_view bytes) = 0;
  // Called at least once a second.
  virtual bool should_stop() = 0;
};

class Reporter : public Listener {
 public:
  virtual void add_cost(const StageCost& /*cost*/) {}
  // Adds a line of wheelyard's own to the log.
  void say(std::string_view line);
};

// Reports on standard error, for work that belongs to no attempt.
class TerminalReporter : public Reporter {
 public:
  explicit TerminalReporter(std::function<bool()> stop) : stop_(std::move(stop)) {}
  void output(std::string_view bytes) override;
  bool should_stop() override { return stop_ && stop_(); }

 private:
  std::function<bool()> stop_;
};

}  // namespace wheelyard
