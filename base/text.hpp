// Small string functions. All of them are ASCII-only and ignore the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelyard {

using Strings = std::vector<std::string>;

inline void append(Strings& list, const Strings& more) {
  list.insert(list.end(), more.begin(), more.end());
}

std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
// Keeps empty fields: "a,,b" has three, and "" has one.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Decimal digits only, up to 2^63 - 1.
std::optional<std::int64_t> parse_count(std::string_view digits);

// Shell-style; `*` also crosses `/`.
bool glob_matches(const std::string& pattern, const std::string& text);

// The candidate that `text` most likely misspells, if any is close.
std::optional<std::string> nearest_spelling(std::string_view text, const Strings& candidates);

// Somebody's text for use inside a message: in quotes, on one line, cut when long.
std::string quote(std::string_view text);
// One word for a POSIX shell, quoted only where it must be.
std::string shell_word(std::string_view text);

std::string format_size(std::int64_t bytes);  // "27.9 MB"
std::string format_duration(double seconds);  // "42s", "9m18s", "2h05m"

// The `str()` of each value.
template <typename Range>
Strings spellings(const Range& values) {
  Strings out;
  for (const auto& value : values) out.push_back(value.str());
  return out;
}

}  // namespace wheelyard
