#include "core/matrix/yaml_layout.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace wheelyard {
namespace {

using Form = YamlSpan::Form;

bool is_among(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

}  // namespace

bool YamlLayout::is_blank(size_t at) const {
  return is_among(char_at(at), " \t\r\n");
}

size_t YamlLayout::column(size_t at) const {
  return at == 0 ? 0 : at - (text_.rfind('\n', at - 1) + 1);
}

size_t YamlLayout::next_line(size_t at) const {
  return std::min(text_.find('\n', at), text_.size() - 1) + 1;
}

size_t YamlLayout::next_token(size_t at) const {
  while (at < text_.size() && (is_blank(at) || text_[at] == '#'))
    at = text_[at] == '#' ? next_line(at) : at + 1;
  return std::min(at, text_.size());
}

size_t YamlLayout::after_anchor(size_t at) const {
  const size_t token = next_token(at);
  if (char_at(token) != '&') return at;
  return std::min(text_.find_first_of(" \t\r\n,]}", token), text_.size());
}

// A scalar without quotes is followed only to the end of its first line.
size_t YamlLayout::scalar_end(size_t at, bool in_flow) const {
  if (const char mark = char_at(at); is_among(mark, "\"'")) {
    for (++at; at < text_.size(); ++at) {
      const bool escape = mark == '"' ? text_[at] == '\\' : text_.substr(at, 2) == "''";
      if (escape) {
        ++at;
      } else if (text_[at] == mark) {
        return at + 1;
      }
    }
    return text_.size();
  }
  size_t end = at;
  for (; char_at(at) != '\n'; ++at) {
    if (in_flow && is_among(text_[at], ",[]{}")) break;
    if (text_[at] == ':' && is_blank(at + 1)) break;
    if (text_[at] == '#' && end < at) break;
    if (!is_blank(at)) end = at + 1;
  }
  return end;
}

size_t YamlLayout::flow_end(size_t at) const {
  for (int depth = 0; at < text_.size(); at = next_token(at)) {
    const char c = text_[at];
    at = is_among(c, "[]{},:") ? at + 1 : std::max(at + 1, scalar_end(after_anchor(at), true));
    if (is_among(c, "[{")) ++depth;
    if (is_among(c, "]}") && --depth == 0) break;
  }
  return at;
}

size_t YamlLayout::block_end(size_t at, size_t lead) const {
  const size_t indent = column(lead);
  size_t end = next_line(at);
  bool attached = true;  // no comment that belongs to what follows has come yet
  for (size_t line = end; line < text_.size(); line = next_line(line)) {
    const size_t first = text_.find_first_not_of(" \t\r", line);
    if (char_at(first) == '\n') continue;
    const bool deeper = first - line > indent;
    if (text_[first] == '#') {
      attached = attached && deeper;
    } else {
      const bool own_dash = first - line == indent && is_dash(first) && !is_dash(lead);
      if (!deeper && !own_dash && !is_among(text_[first], "]}")) break;
      attached = true;
    }
    if (attached) end = next_line(line);
  }
  return end;
}

YamlSpan YamlLayout::inline_value(size_t at, bool in_flow) const {
  const size_t begin = next_token(at);
  const char c = char_at(begin);
  if (is_among(c, ",]}")) return {.begin = at, .end = at, .in_flow = in_flow};
  const Form form = c == '['   ? Form::flow_list
                    : c == '{' ? Form::flow_map
                    : c == '*' ? Form::alias
                               : Form::scalar;
  const size_t end = is_among(c, "[{") ? flow_end(begin) : scalar_end(begin, in_flow);
  return {.form = form, .begin = begin, .end = end, .in_flow = in_flow};
}

YamlSpan YamlLayout::block_value(size_t at, size_t lead) const {
  const size_t below = block_end(at, lead);
  if (next_token(at) >= below) return {.begin = at, .end = at, .below = below};
  YamlSpan span = inline_value(at, false);
  span.below = span.end > below ? block_end(span.end, lead) : below;
  if (span.form != Form::scalar) return span;
  const size_t after = next_token(span.end);
  if (is_dash(span.begin)) span.form = Form::block_list;
  if (!is_dash(span.begin) && after < below && text_[after] == ':') span.form = Form::block_map;
  if (span.form != Form::scalar) span.end = below;
  return span;
}

YamlSpan YamlLayout::child(size_t lead, Form parent) const {
  const bool in_flow = parent == Form::flow_list || parent == Form::flow_map;
  size_t at = parent == Form::block_list ? lead + 1 : lead;
  std::string_view key;
  if (parent == Form::flow_map || parent == Form::block_map) {
    at = scalar_end(lead, in_flow);
    key = text_.substr(lead, at - lead);
    if (key.size() > 1 && is_among(key.front(), "\"'")) key = key.substr(1, key.size() - 2);
    if (char_at(next_token(at)) == ':') at = next_token(at) + 1;
  }
  YamlSpan span = in_flow ? inline_value(after_anchor(at), true) : block_value(after_anchor(at), lead);
  span.key = key;
  span.lead = lead;
  return span;
}

YamlSpan YamlLayout::root() const {
  size_t at = next_token(0);
  while (char_at(at) == '%') at = next_token(next_line(at));
  if (text_.substr(at).starts_with("---")) at = next_token(at + 3);
  if (char_at(at) == '{') return inline_value(at, false);
  return {.form = Form::block_map, .begin = at, .end = text_.size(), .below = text_.size()};
}

std::vector<YamlSpan> YamlLayout::children(const YamlSpan& parent) const {
  std::vector<YamlSpan> found;
  if (parent.form == Form::block_list || parent.form == Form::block_map) {
    for (size_t at = parent.begin; at < parent.end; at = next_token(found.back().below)) {
      found.push_back(child(at, parent.form));
    }
  } else if (parent.form == Form::flow_list || parent.form == Form::flow_map) {
    for (size_t at = next_token(parent.begin + 1); at + 1 < parent.end; at = next_token(at + 1)) {
      found.push_back(child(at, parent.form));
      at = next_token(found.back().end);
      if (char_at(at) != ',') break;
    }
  }
  return found;
}

}  // namespace wheelyard
