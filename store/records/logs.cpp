#include "store/records/logs.hpp"

#include <algorithm>

#include "store/sqlite/database.hpp"

namespace wheelyard {

void append_log(Yard& yard, AttemptId attempt, std::string_view bytes) {
  constexpr size_t kLargestPart = 1 << 20;
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kLargestPart);
    Transaction transaction(yard.database());
    yard.database().run("INSERT INTO log_parts (attempt, start, bytes) VALUES (?, ?, ?)", attempt,
                        log_size(yard, attempt), Bytes{part});
    transaction.commit();
    bytes.remove_prefix(part.size());
  }
}

std::int64_t log_size(Yard& yard, AttemptId attempt) {
  return yard.database().integer(
      "SELECT start + length(bytes) FROM log_parts WHERE attempt = ? ORDER BY start DESC LIMIT 1", attempt);
}

std::string read_log(Yard& yard, AttemptId attempt, std::int64_t offset, std::int64_t limit) {
  Rows parts = yard.database().query(
      "SELECT start, bytes FROM log_parts WHERE attempt = ?1 "
      "AND start >= (SELECT max(start) FROM log_parts WHERE attempt = ?1 AND start <= ?2) ORDER BY start",
      attempt, offset);
  std::string text;
  while (std::ssize(text) < limit && parts.next()) {
    const std::string_view part = parts.view(1);
    const std::int64_t skipped = std::clamp<std::int64_t>(offset - parts.integer(0), 0, std::ssize(part));
    text.append(part.substr(skipped, limit - std::ssize(text)));
  }
  return text;
}

Strings last_log_lines(Yard& yard, AttemptId attempt, int count) {
  constexpr std::int64_t kBytesPerLine = 4096;  // what is read, so a log without line breaks costs no more
  const std::int64_t limit = kBytesPerLine * count;
  const std::int64_t offset = std::max<std::int64_t>(0, log_size(yard, attempt) - limit);
  std::string tail = read_log(yard, attempt, offset, limit);
  tail.erase(tail.find_last_not_of("\r\n") + 1);
  if (tail.empty()) return {};

  const std::vector<std::string_view> all = split(tail, '\n');
  Strings lines;
  for (std::string_view line : std::span(all).last(std::min<size_t>(count, all.size()))) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

}  // namespace wheelyard
