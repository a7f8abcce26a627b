#include "core/matrix/yaml_draft.hpp"

#include <algorithm>
#include <vector>

namespace wheelyard {
namespace {

using Form = YamlSpan::Form;
constexpr std::string_view kBom = "\xEF\xBB\xBF";

}  // namespace

YamlDraft::YamlDraft(std::string_view text)
    : bom_(text.starts_with(kBom) ? kBom : ""),
      newline_(contains(text, "\r\n") ? "\r\n" : "\n"),
      text_(std::string(text.substr(bom_.size())) + (text.ends_with('\n') ? "" : newline_)),
      layout_(text_) {}

std::optional<YamlSpan> YamlDraft::find(const YamlSpan& map, std::string_view key) const {
  const std::vector<YamlSpan> entries = layout_.children(map);
  const auto at = std::ranges::find(entries, key, &YamlSpan::key);
  return at == entries.end() ? std::nullopt : std::optional(*at);
}

std::string YamlDraft::line(size_t indent, const std::string& content) const {
  return std::string(indent, ' ') + content + newline_;
}

Strings YamlDraft::replaced(size_t begin, size_t end, const std::string& replacement) const {
  return {bom_ + text_.substr(0, begin) + replacement + text_.substr(end)};
}

Strings YamlDraft::edited(size_t begin, size_t end, const std::string& replacement, size_t below,
                          const std::string& lines) const {
  const auto inserted = [&](size_t at, const std::string& more) {
    return replaced(begin, at, replacement + text_.substr(end, at - end) + more).front();
  };
  // A `|+` scalar owns the blank lines after it, and at the end of the file it is read with one more.
  const size_t token = std::min(text_.find_first_not_of(" \r\n", below), text_.size());
  const size_t later = token - layout_.column(token);
  return {inserted(below, lines), inserted(later, lines), inserted(later, newline_ + lines)};
}

Strings YamlDraft::with_last_in_flow(const YamlSpan& parent, const std::string& last) const {
  const std::vector<YamlSpan> children = layout_.children(parent);
  if (children.empty()) return replaced(parent.begin + 1, parent.begin + 1, last);
  const size_t lead = children.back().lead;
  const size_t end = children.back().end;
  const size_t indent = layout_.column(lead);
  if (text_.find_first_not_of(' ', lead - indent) != lead) return replaced(end, end, ", " + last);

  const size_t next = layout_.next_token(end);
  const bool comma = text_[next] == ',';
  const size_t below = layout_.next_line(comma ? next : end);
  if (below >= parent.end) return replaced(end, end, "," + newline_ + std::string(indent, ' ') + last);
  return edited(end, end, comma ? "" : ",", below, line(indent, comma ? last + "," : last));
}

Strings YamlDraft::with_last(const YamlSpan& parent, const std::string& last) const {
  if (parent.form == Form::flow_list || parent.form == Form::flow_map) return with_last_in_flow(parent, last);
  const size_t indent = layout_.column(parent.begin);
  if (parent.form == Form::block_map) return edited(0, 0, "", parent.below, line(indent, last));
  if (parent.form != Form::block_list) return {};
  return edited(0, 0, "", layout_.children(parent).back().below, line(indent, "- " + last));
}

Strings YamlDraft::with_value(const YamlSpan& span, const std::string& value) const {
  Strings texts = replaced(span.begin, span.end, span.form == Form::nothing ? " " + value : value);
  // A scalar may go on over several lines.
  if (!span.in_flow) append(texts, replaced(span.begin, span.below, value + newline_));
  return texts;
}

Strings YamlDraft::with_list(const YamlSpan& span, const std::string& item) const {
  if (span.form == Form::flow_list && contains(source(span), "#")) return with_last(span, item);
  if (span.in_flow) return with_value(span, "[" + item + "]");
  const size_t begin = text_.find_last_not_of(" \t", span.begin - 1) + 1;
  return edited(begin, span.end, "", span.below, line(layout_.column(span.lead) + 2, "- " + item));
}

Strings YamlDraft::with_map(const YamlSpan& span, const Strings& entries) const {
  if (entries.empty()) return {};
  if (span.in_flow || text_[span.lead] != '-') return with_value(span, "{" + join(entries, ", ") + "}");
  std::string lines;
  for (size_t i = 1; i < entries.size(); ++i) lines += line(layout_.column(span.begin), entries[i]);
  return edited(span.begin, span.end, entries.front(), span.below, lines);
}

Strings YamlDraft::with_second(const YamlSpan& span, const std::string& item) const {
  if (span.form != Form::block_map) return with_value(span, "[" + source(span) + ", " + item + "]");
  const std::string body = source(span);
  const std::string first = "- " + replace_all(body.substr(0, body.size() - 1), "\n", "\n  ") + "\n";
  return replaced(span.begin, span.end, first + line(layout_.column(span.begin), "- " + item));
}

}  // namespace wheelyard
