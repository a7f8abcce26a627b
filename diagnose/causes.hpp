// Why builds and imports fail, from data/causes.yaml, which also explains the patterns' syntax.
#pragma once

#include <map>

#include "base/text.hpp"

namespace wheelyard {

// How much a match says, strongest first.
enum class Strength {
  proof,    // a message that only this cause gives
  sign,     // a message that this cause usually gives
  error,    // a real error of no known cause
  hint,     // harmless in a log that has a real error
  summary,  // a tool's report that something else failed
};

// All but `name` are patterns, and all but `match` may be empty.
struct Symptom {
  Strength strength = Strength::proof;
  std::string match;
  std::string except;  // must not be on the matched line
  std::string needs;   // must be somewhere in the log
  std::string unless;  // must be nowhere in the log
  std::string name;    // what is missing or at fault, where `match` captures nothing
};

using Placeholders = std::map<std::string, std::string>;

// What is known of the names that match a glob, such as the package that has a header.
struct NameFacts {
  std::string glob;
  Placeholders facts;
};

// Each text is a list of wordings. The first whose placeholders can all be filled is used; the last has none.
struct Cause {
  std::string id;
  Strings summary;
  Strings yard_remedy;
  Strings own_machine_remedy;
  std::vector<Symptom> symptoms;
  std::vector<NameFacts> names;

  // `name` may be empty.
  std::string word(const Strings& wordings, const std::string& name) const;
};

// In the order that breaks ties, with `unknown` last.
const std::vector<Cause>& causes();

// `unknown` for an id that is not there.
const Cause& find_cause(std::string_view id);

}  // namespace wheelyard
