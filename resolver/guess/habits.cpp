#include "resolver/guess/habits.hpp"

#include <algorithm>
#include <map>

#include "base/assets.hpp"
#include "base/yaml.hpp"

namespace wheelyard {
namespace {

const Yaml& habit_value(const PackageName& name, const Version& version, std::string_view key) {
  static const Yaml habits = Yaml::parse(assets().at("data/guesses.yaml"), "data/guesses.yaml");
  static const std::map<std::string, std::vector<Yaml>> entries = [] {
    std::map<std::string, std::vector<Yaml>> by_package;
    for (const Yaml& package : habits.entries()) by_package[package.key()] = package.items();
    return by_package;
  }();
  if (const auto own = entries.find(name.str()); own != entries.end()) {
    const auto entry = std::ranges::find_if(own->second, [&](const Yaml& candidate) {
      const Yaml* versions = candidate.find("versions");
      return versions == nullptr || VersionRange::parse(versions->text()).value().contains(version);
    });
    if (entry != own->second.end() && entry->find(key) != nullptr) return *entry->find(key);
  }
  return *entries.at("default").front().find(key);
}

}  // namespace

std::string GuessHabit::cuda_token(Cuda cuda) const {
  for (const auto& [glob, token] : cuda_tokens) {
    if (!cuda.is_cpu() && glob_matches(glob, cuda.version())) return token;
  }
  return "cpu";
}

GuessHabit guess_habit(const PackageName& package, const Version& version) {
  GuessHabit habit{habit_value(package, version, "name").text()};
  for (const Yaml& rule : habit_value(package, version, "cuda").entries())
    habit.cuda_tokens.emplace_back(rule.key(), rule.text());
  return habit;
}

}  // namespace wheelyard
