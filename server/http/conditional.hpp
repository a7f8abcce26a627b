// ETags and ranges.
#pragma once

#include "server/http/http.hpp"

namespace wheelyard {

// Bytes with a strong ETag, in its quotes.
struct RenderedPage {
  SharedText body;
  std::string etag;

  explicit RenderedPage(std::string text);
};

// Whether If-None-Match says that the client has this version.
bool client_has(const Request& request, std::string_view etag);
// 200, or 304 if the client has it. A cache must ask each time.
Response page_response(const Request& request, const RenderedPage& page, std::string_view content_type);

struct ByteRange {
  std::int64_t start = 0;
  std::int64_t size = 0;  // 0: it lies outside the file

  bool operator==(const ByteRange&) const = default;
};

// Reads `bytes=A-B`, `bytes=A-` or `bytes=-N`. Anything else, several ranges included, means the whole file.
std::optional<ByteRange> parse_range(std::string_view header, std::int64_t file_size);

}  // namespace wheelyard
