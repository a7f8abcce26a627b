#include "diagnose/causes.hpp"

#include <algorithm>

#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include "base/assets.hpp"

namespace wheelyard {
namespace {

Strings read_wordings(const YAML::Node& node) {
  return node.IsSequence() ? node.as<Strings>() : Strings{node.as<std::string>()};
}

Symptom read_symptom(const YAML::Node& node, Strength strength, const Placeholders& phrases) {
  const auto pattern = [&](const YAML::Node& field) {
    auto text = field.as<std::string>("");
    for (const auto& [name, phrase] : phrases) text = replace_all(text, "<" + name + ">", phrase);
    return text;
  };
  if (node.IsScalar()) return {strength, pattern(node)};
  return {.strength = strength,
          .match = pattern(node["match"]),
          .except = pattern(node["except"]),
          .needs = pattern(node["needs"]),
          .unless = pattern(node["unless"]),
          .name = node["name"].as<std::string>("")};
}

Cause read_cause(const std::string& id, const YAML::Node& node, const Placeholders& phrases) {
  constexpr std::pair<const char*, Strength> kLists[] = {{"proofs", Strength::proof},
                                                         {"signs", Strength::sign},
                                                         {"errors", Strength::error},
                                                         {"hints", Strength::hint},
                                                         {"summaries", Strength::summary}};
  Cause cause{id, read_wordings(node["summary"]), read_wordings(node["yard"]),
              read_wordings(node["own_machine"])};
  for (const auto& [key, strength] : kLists) {
    for (const auto& symptom : node[key]) cause.symptoms.push_back(read_symptom(symptom, strength, phrases));
  }
  for (const auto& row : node["names"]) {
    cause.names.push_back({row.first.Scalar(), row.second.as<Placeholders>()});
  }
  return cause;
}

std::vector<Cause> read_causes() {
  std::vector<Cause> all;
  const auto documents = YAML::LoadAll(std::string(assets().at("data/causes.yaml")));
  const auto phrases = documents.at(0).as<Placeholders>();
  for (const auto& entry : documents.at(1))
    all.push_back(read_cause(entry.first.Scalar(), entry.second, phrases));
  return all;
}

}  // namespace

std::string Cause::word(const Strings& wordings, const std::string& name) const {
  static const RE2 unfilled(R"(\{[a-z_]+\})");
  Placeholders facts;
  if (!name.empty()) {
    const auto row = std::ranges::find_if(names, [&](const auto& r) { return glob_matches(r.glob, name); });
    if (row != names.end()) facts = row->facts;
    facts.emplace("name", name);
  }
  for (std::string text : wordings) {
    for (const auto& [key, value] : facts) text = replace_all(text, "{" + key + "}", value);
    if (!RE2::PartialMatch(text, unfilled)) return text;
  }
  return wordings.back();
}

const std::vector<Cause>& causes() {
  static const std::vector<Cause> all = read_causes();
  return all;
}

const Cause& find_cause(std::string_view id) {
  const auto found = std::ranges::find(causes(), id, &Cause::id);
  return found != causes().end() ? *found : causes().back();
}

}  // namespace wheelyard
