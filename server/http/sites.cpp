#include "server/http/sites.hpp"

#include <algorithm>
#include <array>

#include "server/http/listener.hpp"

namespace wheelyard {
namespace {

// Reserved, so not for sale. `.svc` is how Kubernetes shortens the name of a service.
constexpr std::array kLocalDomains{".localhost", ".local", ".internal", ".home.arpa", ".svc"};

std::string host_name(std::string_view authority) {
  const size_t end = authority.starts_with('[') ? authority.find(']') + 1 : authority.find(':');
  std::string host = lower(authority.substr(0, end));
  if (host.ends_with('.')) host.pop_back();
  return host;
}

bool has_only(std::string_view text, std::string_view signs) {
  return std::ranges::all_of(text, [&](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || signs.find(c) != std::string_view::npos;
  });
}

bool says_own_origin(std::string_view fetch_site) {
  return fetch_site == "same-origin" || fetch_site == "none";
}

}  // namespace

std::optional<PublicUrl> PublicUrl::parse(std::string_view text) {
  text = trim(text);
  const size_t mark = text.find("://");
  const std::string scheme = lower(text.substr(0, mark));
  if (mark == std::string_view::npos || (scheme != "http" && scheme != "https")) return std::nullopt;
  text.remove_prefix(mark + 3);
  std::string authority = lower(text.substr(0, text.find('/')));
  std::string_view prefix = text.substr(authority.size());
  while (prefix.ends_with('/')) prefix.remove_suffix(1);
  if (!has_only(authority, ".-_:[]") || !has_only(lower(prefix), "/.-_~%")) return std::nullopt;
  const std::string usual_port = scheme == "http" ? ":80" : ":443";
  if (!Address::parse(authority) && !Address::parse(authority + usual_port)) return std::nullopt;
  if (authority.ends_with(usual_port)) authority.resize(authority.size() - usual_port.size());
  return PublicUrl{scheme + "://" + authority, host_name(authority), std::string(prefix)};
}

// A page can change the User-Agent only where the browser then adds an Origin, or where the yard is its own
// site.
bool is_from_browser(const Request& request) {
  return request.header("user-agent").starts_with("Mozilla/") || !request.header("origin").empty() ||
         !request.header("sec-fetch-site").empty();
}

bool is_cross_origin(const Request& request, const std::vector<PublicUrl>& urls) {
  if (const auto site = request.header("sec-fetch-site"); !site.empty()) return !says_own_origin(site);
  const std::string origin = lower(request.header("origin"));
  const auto is_at = [&](std::string_view header) {
    return origin.ends_with("://" + lower(request.header(header)));
  };
  return !origin.empty() && !is_at("host") && !is_at("x-forwarded-host") &&
         std::ranges::count(urls, origin, &PublicUrl::origin) == 0;
}

bool may_be_cross_origin(const Request& request) {
  return is_from_browser(request) && !says_own_origin(request.header("sec-fetch-site"));
}

bool is_own_host(std::string_view header, const std::vector<PublicUrl>& urls) {
  const std::string host = host_name(header);
  return !contains(host, ".") || host.starts_with('[') ||
         host.find_first_not_of("0123456789.") == host.npos ||
         std::ranges::any_of(kLocalDomains, [&](const char* domain) { return host.ends_with(domain); }) ||
         std::ranges::count(urls, host, &PublicUrl::host) > 0;
}

}  // namespace wheelyard
