#include "core/state/workarounds.hpp"

#include <algorithm>

namespace wheelyard {
namespace {

constexpr std::pair<std::string_view, std::optional<int> Workarounds::*> kPrefixes[] = {
    {"jobs=", &Workarounds::jobs},
    {"c++", &Workarounds::cxx_standard},
    {"setuptools<", &Workarounds::setuptools_below},
    {"memory-per-job>", &Workarounds::killed_at_mb}};
constexpr std::int64_t kMost = 1 << 24;

}  // namespace

Workarounds Workarounds::from_ids(const Strings& ids) {
  Workarounds workarounds;
  for (const std::string& id : ids) {
    if (contains(id, ":") && std::ranges::count(workarounds.repairs, id) == 0)
      workarounds.repairs.push_back(id);
    for (const auto& [prefix, member] : kPrefixes) {
      const auto number = id.starts_with(prefix) ? parse_count(id.substr(prefix.size())) : std::nullopt;
      if (number) workarounds.*member = static_cast<int>(std::clamp<std::int64_t>(*number, 1, kMost));
    }
  }
  return workarounds;
}

Strings Workarounds::ids() const {
  Strings ids;
  for (const auto& [prefix, member] : kPrefixes) {
    if (this->*member) ids.push_back(std::string(prefix) + std::to_string(*(this->*member)));
  }
  append(ids, repairs);
  return ids;
}

}  // namespace wheelyard
