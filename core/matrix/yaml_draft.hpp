// One change to a YAML text, which leaves the other bytes alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "core/matrix/yaml_layout.hpp"

namespace wheelyard {

// Each `with` gives the texts that may be right, the best first. The caller must check them.
class YamlDraft {
 public:
  explicit YamlDraft(std::string_view text);
  YamlDraft(const YamlDraft&) = delete;
  YamlDraft& operator=(const YamlDraft&) = delete;

  const YamlLayout& layout() const { return layout_; }
  // Only among the keys that the map spells out.
  std::optional<YamlSpan> find(const YamlSpan& map, std::string_view key) const;
  std::string source(const YamlSpan& span) const { return text_.substr(span.begin, span.end - span.begin); }

  // `last` is an item for a list, or `KEY: VALUE` for a map.
  Strings with_last(const YamlSpan& parent, const std::string& last) const;
  Strings with_value(const YamlSpan& span, const std::string& value) const;
  // In place of an empty value.
  Strings with_list(const YamlSpan& span, const std::string& item) const;
  // In place of a scalar or an alias.
  Strings with_map(const YamlSpan& span, const Strings& entries) const;
  // Makes a list of a single value and `item`.
  Strings with_second(const YamlSpan& span, const std::string& item) const;

 private:
  std::string line(size_t indent, const std::string& content) const;
  // Replaces the bytes from `begin` to `end`, and inserts `lines` at the line `below` them.
  Strings edited(size_t begin, size_t end, const std::string& replacement, size_t below,
                 const std::string& lines) const;
  Strings replaced(size_t begin, size_t end, const std::string& replacement) const;
  Strings with_last_in_flow(const YamlSpan& parent, const std::string& last) const;

  std::string bom_;
  std::string newline_;
  std::string text_;
  YamlLayout layout_;
};

}  // namespace wheelyard
