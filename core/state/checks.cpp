#include "core/state/checks.hpp"

#include <algorithm>
#include <array>

#include "base/enum_names.hpp"

namespace wheelyard {
namespace {

constexpr std::array<std::string_view, 3> kResults{"passed", "failed", "skipped"};
constexpr std::array<std::string_view, 4> kEvidence{"unverified", "imported", "tested", "gpu-tested"};
constexpr std::pair<const char*, Evidence> kProofs[] = {{Check::kLoad, Evidence::loaded},
                                                        {Check::kTest, Evidence::tested},
                                                        {Check::kGpuTest, Evidence::gpu_tested}};

}  // namespace

std::string to_string(Check::Result result) {
  return enum_name(kResults, result);
}

std::optional<Check::Result> parse_check_result(std::string_view text) {
  return parse_enum<Check::Result>(kResults, text);
}

const Check* first_failure(const std::vector<Check>& checks) {
  const auto found = std::ranges::find(checks, Check::Result::failed, &Check::result);
  return found == checks.end() ? nullptr : &*found;
}

std::string to_string(Evidence evidence) {
  return enum_name(kEvidence, evidence);
}

std::optional<Evidence> parse_evidence(std::string_view text) {
  return parse_enum<Evidence>(kEvidence, text);
}

Evidence Verdict::evidence() const {
  Evidence best = Evidence::unverified;
  for (const Check& check : checks) {
    if (check.result == Check::Result::failed) return Evidence::unverified;
    for (const auto& [name, evidence] : kProofs) {
      if (check.name == name && check.result == Check::Result::passed) best = std::max(best, evidence);
    }
  }
  return awaits_gpu ? Evidence::unverified : best;
}

std::vector<Check> checks_proved_by(Evidence evidence) {
  std::vector<Check> checks;
  for (const auto& [name, proved] : kProofs) {
    if (proved == evidence || (proved == Evidence::loaded && evidence > proved))
      checks.push_back({name, Check::Result::passed, "known from its evidence"});
  }
  return checks;
}

}  // namespace wheelyard
