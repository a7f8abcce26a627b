// What was checked of a wheel, and with which result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace wheelyard {

struct Check {
  enum class Result { passed, failed, skipped };
  // The checks that run the wheel. wheel/gate/gate.hpp names those that only read it.
  static constexpr const char* kLoad = "load";
  static constexpr const char* kTest = "test";
  static constexpr const char* kGpuLoad = "gpu_load";
  static constexpr const char* kGpuTest = "gpu_test";

  std::string name;
  Result result = Result::passed;
  std::string detail;                 // one line: what was seen
  std::optional<std::string> cause;   // of a failure: an id of data/causes.yaml
  std::optional<std::string> device;  // the GPU that it ran on

  bool operator==(const Check&) const = default;
};
std::string to_string(Check::Result result);
std::optional<Check::Result> parse_check_result(std::string_view text);
const Check* first_failure(const std::vector<Check>& checks);

// The most that a wheel has passed. Users know `loaded` as "imported".
enum class Evidence { unverified, loaded, tested, gpu_tested };
std::string to_string(Evidence evidence);
std::optional<Evidence> parse_evidence(std::string_view text);

struct Verdict {
  std::vector<Check> checks;
  Strings notes;            // what the checks do not cover
  bool awaits_gpu = false;  // a GPU node is about to run its `gpu_test`
  Strings undeclared;       // the packages that it imports without requiring them

  // Unverified if any check failed, and while it awaits a GPU.
  Evidence evidence() const;
};

// For a record from before checks were kept: those that its evidence proves.
std::vector<Check> checks_proved_by(Evidence evidence);

}  // namespace wheelyard
