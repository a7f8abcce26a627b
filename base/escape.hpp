// Keeps text as text inside a URL or a page.
#pragma once

#include <string>
#include <string_view>

namespace wheelyard {

// Decodes each %XX once. A `+` stays a `+`, and so does a `%` without two hex digits.
std::string percent_decode(std::string_view text);
// For one part of a path, or a query's value.
std::string percent_encode(std::string_view text);
// For an element's text or a quoted attribute.
std::string escape_html(std::string_view text);

}  // namespace wheelyard
