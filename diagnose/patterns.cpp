#include "diagnose/patterns.hpp"

#include <stdexcept>

namespace wheelyard {
namespace {

constexpr int kShortestWord = 3;

// Latin-1 reads bytes, so a log need not be valid UTF-8.
RE2::Options options(std::int64_t memory = 1 << 20) {
  RE2::Options options(RE2::Latin1);
  options.set_case_sensitive(false);
  options.set_max_mem(memory);
  return options;
}

std::string expand(const std::string& pattern) {
  return replace_all(replace_all(pattern, " ", R"((?:[\s\xc2\xa0]+))"), "'", R"((?:\W{0,6}))");
}

}  // namespace

const Patterns& Patterns::shipped() {
  static const Patterns patterns;
  return patterns;
}

Patterns::Patterns() : filter_(kShortestWord), words_(options(48 << 20), RE2::UNANCHORED) {
  for (const Cause& cause : causes()) {
    for (const Symptom& symptom : cause.symptoms) {
      Rule rule{&cause, &symptom, add(symptom.match, symptom.except)};
      if (!symptom.needs.empty()) rule.needs = add(symptom.needs);
      if (!symptom.unless.empty()) rule.unless = add(symptom.unless);
      rules_.push_back(rule);
    }
  }
  Strings words;
  filter_.Compile(&words);
  for (const std::string& word : words) words_.Add(RE2::QuoteMeta(word), nullptr);
  if (!words_.Compile()) throw std::logic_error("data/causes.yaml has too many patterns");
}

int Patterns::add(const std::string& pattern, const std::string& except) {
  exceptions_.push_back(except.empty() ? nullptr : std::make_unique<RE2>(expand(except), options()));
  int number = 0;
  if (filter_.Add(expand(pattern), options(), &number) != RE2::NoError ||
      (exceptions_.back() && !exceptions_.back()->ok())) {
    throw std::logic_error("data/causes.yaml has a mistake in the symptom " + quote(pattern));
  }
  return number;
}

std::vector<int> Patterns::candidates(std::string_view text) const {
  std::vector<int> words;
  std::vector<int> patterns;
  words_.Match({text.data(), text.size()}, &words);
  filter_.AllPotentials(words, &patterns);
  return patterns;
}

}  // namespace wheelyard
