// The yard's own addresses, and what keeps other sites' pages from using a visitor's browser against it.
#pragma once

#include "server/http/http.hpp"

namespace wheelyard {

// An address by which people reach the yard.
struct PublicUrl {
  std::string origin;  // "https://example.org:8443": in lower case, without a default port
  std::string host;    // "example.org"
  std::string prefix;  // "/yard", or empty

  static std::optional<PublicUrl> parse(std::string_view text);
  std::string str() const { return origin + prefix + "/"; }
};

bool is_from_browser(const Request& request);

// Whether a browser says that a page of another origin made the request.
bool is_cross_origin(const Request& request, const std::vector<PublicUrl>& urls);
// Whether a page of another site may have made it. Over plain http, browsers do not mark such a GET.
bool may_be_cross_origin(const Request& request);

// Whether the Host header is one of `urls`, a number, or a name that no stranger can register. Any other
// name may be a stranger's that was pointed here, to make the yard a part of their site.
bool is_own_host(std::string_view header, const std::vector<PublicUrl>& urls);

}  // namespace wheelyard
