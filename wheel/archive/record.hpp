// A wheel's RECORD: a CSV file with the digest and size of each other member.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelyard {

struct RecordRow {
  std::string path;
  std::string hash;  // "sha256=" and URL-safe base64; empty in RECORD's own row
  std::string size;

  bool operator==(const RecordRow&) const = default;
};

constexpr std::int64_t kMaxRecordSize = 24 << 20;

// Empty unless every row that is not blank has three fields and a path, and there are 200,000 at most.
std::optional<std::vector<RecordRow>> parse_record(std::string_view text);
std::string format_record(const std::vector<RecordRow>& rows);

// Whether a member is the RECORD of STEM.dist-info or a signature of it. RECORD cannot hash these.
bool is_record_file(std::string_view path, std::string_view stem);

}  // namespace wheelyard
