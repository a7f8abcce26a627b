// Some lines of a log as running text, so that a pattern matches wherever the line breaks fell.
#pragma once

#include <span>

#include "base/text.hpp"
#include "diagnose/log_lines.hpp"

namespace wheelyard {

// Offsets into a passage's text.
struct Extent {
  size_t begin = 0;
  size_t end = 0;
};

class Passage {
 public:
  // With `mend_words`, lines that a terminal may have wrapped are joined without a space.
  Passage(std::span<const LogLine> lines, bool mend_words);

  const std::string& text() const { return text_; }
  // The index of the line that holds this offset, and the offset at which a line starts.
  size_t line_at(size_t offset) const;
  size_t start_of(size_t line) const { return starts_[line]; }

  // The extent with up to `before` and `after` more bytes, as far as its own lines go.
  std::string_view around(Extent extent, size_t before, size_t after) const;
  // The lines that the extent touches, with long ones cut to the part that matters.
  Strings excerpt(Extent extent) const;

 private:
  Extent whole_line(size_t line) const;

  std::span<const LogLine> lines_;
  std::string text_;
  std::vector<size_t> starts_;
};

}  // namespace wheelyard
