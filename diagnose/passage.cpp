#include "diagnose/passage.hpp"

#include <algorithm>

namespace wheelyard {
namespace {

constexpr size_t kLongestEvidence = 240;
constexpr size_t kMostEvidenceLines = 4;

bool inside_character(std::string_view text, size_t at) {
  return at < text.size() && (text[at] & 0xC0) == 0x80;
}

// Keeps the start of `matched`, and as much on either side as fits.
std::string shorten(std::string_view line, Extent matched) {
  constexpr size_t kAfter = 60;
  const size_t wanted_end = std::min(line.size(), matched.end + kAfter);
  size_t begin = std::min(matched.begin, wanted_end - std::min(wanted_end, kLongestEvidence));
  size_t end = std::min(line.size(), begin + kLongestEvidence);
  while (begin < end && inside_character(line, begin)) ++begin;
  while (end > begin && inside_character(line, end)) --end;
  std::string text(trim(line.substr(begin, end - begin)));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return (begin > 0 ? "..." : "") + text + (end < line.size() ? "..." : "");
}

}  // namespace

Passage::Passage(std::span<const LogLine> lines, bool mend_words) : lines_(lines) {
  starts_.reserve(lines.size());
  for (const LogLine& line : lines) {
    if (line.seam == Seam::line_break || (line.seam == Seam::maybe_wrapped && !mend_words)) text_ += ' ';
    starts_.push_back(text_.size());
    text_ += line.text;
  }
}

size_t Passage::line_at(size_t offset) const {
  return std::upper_bound(starts_.begin() + 1, starts_.end(), offset) - starts_.begin() - 1;
}

Extent Passage::whole_line(size_t line) const {
  size_t first = line;
  size_t last = line;
  while (first > 0 && lines_[first].seam == Seam::same_line) --first;
  while (last + 1 < lines_.size() && lines_[last + 1].seam == Seam::same_line) ++last;
  return {starts_[first], starts_[last] + lines_[last].text.size()};
}

std::string_view Passage::around(Extent extent, size_t before, size_t after) const {
  const size_t line_begin = std::min(extent.begin, whole_line(line_at(extent.begin)).begin);
  const size_t line_end = std::max(extent.end, whole_line(line_at(extent.end - 1)).end);
  const size_t begin = extent.begin - std::min(before, extent.begin - line_begin);
  return std::string_view(text_).substr(begin, std::min(extent.end + after, line_end) - begin);
}

Strings Passage::excerpt(Extent extent) const {
  Strings shown;
  for (size_t line = line_at(extent.begin); line < lines_.size() && starts_[line] < extent.end; ++line) {
    if (!shown.empty() && lines_[line].seam == Seam::same_line) continue;
    if (shown.size() == kMostEvidenceLines) shown.pop_back();
    const auto [begin, end] = whole_line(line);
    const Extent matched{std::max(extent.begin, begin) - begin, std::min(extent.end, end) - begin};
    shown.push_back(shorten(std::string_view(text_).substr(begin, end - begin), matched));
  }
  return shown;
}

}  // namespace wheelyard
