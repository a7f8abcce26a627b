// TOML as a tree of texts that knows its lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelyard {

struct Toml {
  // Throws InputError, as "FILE:LINE: cause".
  static Toml parse(std::string_view text, const std::string& file);

  enum class Kind { absent, text, list, table, other };

  Kind kind = Kind::absent;
  int line = 1;
  std::string key;
  std::string text;            // of a string, or "true" or "false"
  std::vector<Toml> children;  // in the order of the file

  explicit operator bool() const { return kind != Kind::absent; }
  // An absent value if there is no such key.
  const Toml& operator[](std::string_view name) const;
  // One value is a list of one.
  std::vector<Toml> items() const;
};

}  // namespace wheelyard
