// Turns a log's bytes into lines without colour codes or other tools' prefixes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace wheelyard {

// How a line follows the one before.
enum class Seam {
  line_break,
  maybe_wrapped,  // a terminal may have broken a word here
  same_line,      // a long line comes in pieces
};

struct LogLine {
  std::string text;
  std::int64_t number = 0;  // from 1; a carriage return starts a new text under the same number
  Seam seam = Seam::line_break;
};

// Drops blank lines and wheelyard's own. Where the blocks end makes no difference.
class LineSplitter {
 public:
  explicit LineSplitter(std::function<void(LogLine)> take) : take_(std::move(take)) {}

  void feed(std::string_view block);
  void finish() { end_line(); }

 private:
  void end_line();
  void cut_piece();
  void emit(std::string text, bool ends_line);

  std::function<void(LogLine)> take_;
  std::string pending_;
  std::int64_t number_ = 1;
  Seam seam_ = Seam::line_break;
  bool ours_ = false;
};

}  // namespace wheelyard
