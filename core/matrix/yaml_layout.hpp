// Where the values of a YAML text stand. The text must be valid and end with a line break. The reading knows
// only the usual layouts, so whoever edits by it must check the result.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelyard {

struct YamlSpan {
  enum class Form { nothing, scalar, alias, flow_list, flow_map, block_list, block_map };

  Form form = Form::nothing;
  std::string key;   // without its quotes; empty in a list
  size_t lead = 0;   // the offset of its key or its dash
  size_t begin = 0;  // the offset of the value, after any anchor
  size_t end = 0;
  size_t below = 0;  // outside brackets: the first line after the value and the comments indented under it
  bool in_flow = false;
};

class YamlLayout {
 public:
  explicit YamlLayout(std::string_view text) : text_(text) {}

  YamlSpan root() const;
  std::vector<YamlSpan> children(const YamlSpan& parent) const;

  size_t column(size_t at) const;
  size_t next_line(size_t at) const;
  // Skips spaces, line breaks and comments.
  size_t next_token(size_t at) const;

 private:
  char char_at(size_t at) const { return at < text_.size() ? text_[at] : '\n'; }
  bool is_blank(size_t at) const;
  bool is_dash(size_t at) const { return char_at(at) == '-' && is_blank(at + 1); }
  size_t after_anchor(size_t at) const;
  size_t scalar_end(size_t at, bool in_flow) const;
  size_t flow_end(size_t at) const;
  size_t block_end(size_t at, size_t lead) const;
  YamlSpan inline_value(size_t at, bool in_flow) const;
  YamlSpan block_value(size_t at, size_t lead) const;
  YamlSpan child(size_t lead, YamlSpan::Form parent) const;

  std::string_view text_;
};

}  // namespace wheelyard
