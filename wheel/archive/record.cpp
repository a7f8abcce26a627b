#include "wheel/archive/record.hpp"

#include "base/text.hpp"

namespace wheelyard {
namespace {

constexpr size_t kMaxRows = 200'000;

// Leaves `text` at the separator that follows.
std::optional<std::string> take_field(std::string_view& text) {
  if (!text.starts_with('"')) {
    std::string field(text.substr(0, text.find_first_of(",\r\n")));
    text.remove_prefix(field.size());
    return field;
  }
  std::string field;
  for (bool first = true; text.starts_with('"'); first = false) {
    const size_t close = text.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    field.append(first ? "" : "\"").append(text.substr(1, close - 1));
    text.remove_prefix(close + 1);
  }
  return field;
}

std::string format_field(const std::string& field) {
  if (field.find_first_of(",\"\r\n") == std::string::npos) return field;
  return '"' + replace_all(field, "\"", "\"\"") + '"';
}

}  // namespace

std::optional<std::vector<RecordRow>> parse_record(std::string_view text) {
  std::vector<RecordRow> rows;
  for (size_t start = 0; (start = text.find_first_not_of("\r\n")) != std::string_view::npos;) {
    text.remove_prefix(start);
    RecordRow& row = rows.emplace_back();
    for (std::string* target : {&row.path, &row.hash, &row.size}) {
      if (target != &row.path) {
        if (!text.starts_with(',')) return std::nullopt;
        text.remove_prefix(1);
      }
      auto field = take_field(text);
      if (!field) return std::nullopt;
      *target = std::move(*field);
    }
    const bool ends = text.empty() || text.front() == '\r' || text.front() == '\n';
    if (!ends || row.path.empty() || rows.size() > kMaxRows) return std::nullopt;
  }
  return rows;
}

std::string format_record(const std::vector<RecordRow>& rows) {
  std::string text;
  for (const RecordRow& row : rows) {
    text += join({format_field(row.path), format_field(row.hash), format_field(row.size)}, ",") + '\n';
  }
  return text;
}

bool is_record_file(std::string_view path, std::string_view stem) {
  if (!path.starts_with(stem)) return false;
  path.remove_prefix(stem.size());
  return path == ".dist-info/RECORD" || path == ".dist-info/RECORD.jws" || path == ".dist-info/RECORD.p7s";
}

}  // namespace wheelyard
