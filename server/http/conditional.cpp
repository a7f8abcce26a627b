#include "server/http/conditional.hpp"

#include <algorithm>
#include <limits>

#include "base/sha256.hpp"

namespace wheelyard {
namespace {

// A number too large to hold is past the end of any file.
std::optional<std::int64_t> parse_position(std::string_view digits) {
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  return parse_count(digits).value_or(std::numeric_limits<std::int64_t>::max());
}

}  // namespace

RenderedPage::RenderedPage(std::string text)
    : body(std::make_shared<const std::string>(std::move(text))),
      etag('"' + sha256_hex(*body).substr(0, 32) + '"') {}

bool client_has(const Request& request, std::string_view etag) {
  const std::string_view tags = request.header("if-none-match");
  return tags == "*" || contains(tags, etag);
}

Response page_response(const Request& request, const RenderedPage& page, std::string_view content_type) {
  Response response = make_response(200, content_type, {});
  response.headers.emplace_back("ETag", page.etag);
  if (client_has(request, page.etag)) {
    response.status = 304;
  } else {
    response.body = page.body;
  }
  return response;
}

std::optional<ByteRange> parse_range(std::string_view header, std::int64_t file_size) {
  constexpr std::string_view kUnit = "bytes=";
  if (lower(header.substr(0, kUnit.size())) != kUnit) return std::nullopt;
  const auto ends = split(trim(header.substr(kUnit.size())), '-');
  if (ends.size() != 2) return std::nullopt;
  const auto first = parse_position(ends[0]);
  const auto last = parse_position(ends[1]);
  if (ends[0].empty() && last) {
    const std::int64_t size = std::min(*last, file_size);
    return ByteRange{file_size - size, size};
  }
  if (!first || (!ends[1].empty() && (!last || *last < *first))) return std::nullopt;
  if (*first >= file_size) return ByteRange{};
  return ByteRange{*first, std::min(last.value_or(file_size), file_size - 1) - *first + 1};
}

}  // namespace wheelyard
