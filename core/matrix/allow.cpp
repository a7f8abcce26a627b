#include "core/matrix/allow.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "base/yaml.hpp"

namespace wheelyard {
namespace {

// They are matched apart, so that a * in a host never reaches into a path.
struct UrlParts {
  std::string scheme, host, path;

  static std::optional<UrlParts> parse(std::string_view url) {
    static const RE2 form(R"((?:git\+)?(https?|ssh|git|file)://(?:git@)?([^/@\s]*)/([^@\s]+?)(?:\.git)?/*)");
    UrlParts parts;
    if (!RE2::FullMatch(url, form, &parts.scheme, &parts.host, &parts.path)) return std::nullopt;
    parts.host = lower(parts.host);
    return parts;
  }
};

}  // namespace

bool Allow::matches(const PackageName& package) const {
  return std::ranges::any_of(names,
                             [&](const std::string& glob) { return glob_matches(glob, package.str()); });
}

bool Allow::matches(const Source& source) const {
  if (!is_plain_git_url(source)) return false;
  const UrlParts url = UrlParts::parse(source.location).value();
  return std::ranges::any_of(urls, [&](const std::string& text) {
    const UrlParts glob = UrlParts::parse(text).value();
    return glob.scheme == url.scheme && glob_matches(glob.host, url.host) &&
           glob_matches(glob.path, url.path);
  });
}

Allow read_allow(const Yaml& list) {
  static const RE2 name(R"([\w.*?\[\]!-]+)");
  static const RE2 separators("[-_.]+");
  Allow allow;
  for (const Yaml& item : list.items()) {
    if (item.text() == "recipes") {
      allow.recipes = true;
    } else if (UrlParts::parse(item.text())) {
      allow.urls.push_back(item.text());
    } else if (RE2::FullMatch(item.text(), name)) {
      RE2::GlobalReplace(&allow.names.emplace_back(lower(item.text())), separators, "-");
    } else {
      item.fail(
          item.shown() + " is not a pattern of `allow`",
          R"(write recipes, a glob over names as in "torch-*", or one over git URLs without a ref, as in "https://example.org/lab/*")");
    }
  }
  return allow;
}

bool is_plain_git_url(const Source& source) {
  static const RE2 plain(R"([\w.:/@~+-]+)");
  return source.kind == Source::Kind::git && RE2::FullMatch(source.location, plain) &&
         !contains(source.location, "..") && UrlParts::parse(source.location);
}

}  // namespace wheelyard
