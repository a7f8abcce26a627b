// An enum's spellings, from an array in the order of its values.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

namespace wheelyard {

template <typename Enum, size_t Size>
std::string enum_name(const std::array<std::string_view, Size>& names, Enum value) {
  return std::string(names.at(static_cast<size_t>(value)));
}

template <typename Enum, size_t Size>
std::optional<Enum> parse_enum(const std::array<std::string_view, Size>& names, std::string_view text) {
  const auto* found = std::ranges::find(names, text);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace wheelyard
