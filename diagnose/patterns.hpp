// The patterns of data/causes.yaml, compiled once.
#pragma once

#include <re2/filtered_re2.h>
#include <re2/re2.h>
#include <re2/set.h>

#include "diagnose/causes.hpp"

namespace wheelyard {

// A symptom whose patterns are numbers for `Patterns::regex`.
struct Rule {
  const Cause* cause = nullptr;
  const Symptom* symptom = nullptr;
  int match = 0;
  std::optional<int> needs;
  std::optional<int> unless;
};

class Patterns {
 public:
  static const Patterns& shipped();

  const std::vector<Rule>& rules() const { return rules_; }
  size_t size() const { return exceptions_.size(); }
  const RE2& regex(int pattern) const { return filter_.GetRE2(pattern); }
  // What must not be on the line of a match, or null.
  const RE2* exception(int pattern) const { return exceptions_[pattern].get(); }

  // The patterns whose fixed words all occur in the text, found in one pass. No other can match.
  std::vector<int> candidates(std::string_view text) const;

 private:
  Patterns();
  int add(const std::string& pattern, const std::string& except = {});

  std::vector<Rule> rules_;
  std::vector<std::unique_ptr<RE2>> exceptions_;
  re2::FilteredRE2 filter_;
  RE2::Set words_;
};

}  // namespace wheelyard
