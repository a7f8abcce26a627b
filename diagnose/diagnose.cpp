#include "diagnose/diagnose.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "diagnose/patterns.hpp"
#include "diagnose/sightings.hpp"

namespace wheelyard {
namespace {

struct Finding {
  const Rule* rule = nullptr;
  const Sighting* sighting = nullptr;
  Strength strength = Strength::proof;

  auto rank() const { return std::pair(strength, sighting->position); }
};

const Sighting* either(const FirstSightings& first) {
  if (first.stated) return &*first.stated;
  return first.mentioned ? &*first.mentioned : nullptr;
}

// What is only mentioned is at most a hint, and a hint that is only mentioned is nothing.
std::optional<Finding> apply(const Rule& rule, const std::vector<FirstSightings>& seen) {
  if (rule.needs && either(seen[*rule.needs]) == nullptr) return std::nullopt;
  if (rule.unless && either(seen[*rule.unless]) != nullptr) return std::nullopt;
  const auto& [stated, mentioned] = seen[rule.match];
  if (stated) return Finding{&rule, &*stated, rule.symptom->strength};
  if (mentioned && rule.symptom->strength < Strength::error)
    return Finding{&rule, &*mentioned, Strength::hint};
  return std::nullopt;
}

// The strongest finding, and among equals the first in the log.
std::optional<Finding> best_finding(const std::vector<FirstSightings>& seen) {
  std::optional<Finding> best;
  for (const Rule& rule : Patterns::shipped().rules()) {
    const auto finding = apply(rule, seen);
    if (finding && (!best || finding->rank() < best->rank())) best = finding;
  }
  return best;
}

Diagnosis describe(const Cause& cause, const std::string& name, Strings evidence, Audience audience) {
  return {
      .cause = cause.id,
      .summary = cause.word(cause.summary, name),
      .evidence = std::move(evidence),
      .remedy = cause.word(audience == Audience::yard ? cause.yard_remedy : cause.own_machine_remedy, name)};
}

}  // namespace

struct Diagnoser::State {
  Scanner scanner;
  LineSplitter splitter{[this](LogLine line) { scanner.add(std::move(line)); }};
};

Diagnoser::Diagnoser() : state_(std::make_unique<State>()) {}
Diagnoser::~Diagnoser() = default;

void Diagnoser::feed(std::string_view block) {
  state_->splitter.feed(block);
}

Diagnosis Diagnoser::finish(Audience audience) {
  state_->splitter.finish();
  const auto& seen = state_->scanner.finish();
  const auto finding = best_finding(seen);
  if (!finding) return describe_cause(kUnknownCause, {}, audience);

  const auto& [rule, sighting, strength] = *finding;
  Strings evidence = sighting->evidence;
  if (rule->needs) {
    for (const std::string& line : either(seen[*rule->needs])->evidence) {
      if (std::ranges::count(evidence, line) == 0) evidence.push_back(line);
    }
  }
  const std::string& name = sighting->name.empty() ? rule->symptom->name : sighting->name;
  Diagnosis diagnosis = describe(*rule->cause, name, std::move(evidence), audience);
  diagnosis.line = sighting->line;
  return diagnosis;
}

void require_plain_text(std::string_view start, const std::string& source) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    throw InputError(source + " is UTF-16 text", "convert it with `iconv -f utf-16 -t utf-8`");
  }
  if (start.starts_with("\x1f\x8b") || start.starts_with("PK\x03\x04")) {
    throw InputError(source + " is compressed", "unpack it, or pipe it in from `zcat` or `unzip -p`");
  }
}

Diagnosis describe_cause(std::string_view cause, Strings evidence, Audience audience) {
  return describe(find_cause(cause), {}, std::move(evidence), audience);
}

}  // namespace wheelyard
