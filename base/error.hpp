// The error policy. A `parse` returns an empty optional, and its caller, which knows where the text came
// from, throws. Errors are caught once: per command, per request and per attempt.
#pragma once

#include <stdexcept>
#include <string>

namespace wheelyard {

// The work failed: exit status 1. The message names the input and the cause; the hint is the next step.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string hint = {})
      : std::runtime_error(message), hint_(std::move(hint)) {}

  const std::string& hint() const { return hint_; }
  // Message and hint on one line.
  std::string sentence() const { return hint_.empty() ? what() : what() + ("; " + hint_); }

 private:
  std::string hint_;
};

// The input was wrong: exit status 2, HTTP 400.
class InputError : public Error {
 public:
  using Error::Error;
};

// The infrastructure failed (Docker, disk, network), so the same work may succeed later.
class Fault : public Error {
 public:
  using Error::Error;
};

}  // namespace wheelyard
