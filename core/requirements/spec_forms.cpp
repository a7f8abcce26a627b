#include "core/requirements/spec_forms.hpp"

#include <re2/re2.h>

#include "base/escape.hpp"
#include "base/text.hpp"

namespace wheelyard {
namespace fs = std::filesystem;
namespace {

std::string without_name(std::string spec) {
  static const RE2 name(R"(^\w[\w.-]*\s*(?:\[[^\]]*\])?\s*@\s*)");
  RE2::Replace(&spec, name, "");
  return spec;
}

std::optional<Path> from_file_url(const std::string& url) {
  static const RE2 form(R"((?i)file:(?://(?:localhost)?)?([^#]+)(?:#(?:.*?subdirectory=([^&]*))?.*)?)");
  std::string path, subdirectory;
  if (!RE2::FullMatch(url, form, &path, &subdirectory)) return std::nullopt;
  return Path(percent_decode(path)) / percent_decode(subdirectory);
}

}  // namespace

bool has_variable(const std::string& text) {
  static const RE2 variable(R"(\$\{\w+\})", RE2::Latin1);
  return RE2::PartialMatch(text, variable);
}

std::optional<Path> local_path(const std::string& spec) {
  static const RE2 extras(R"(\s*\[[^\]/]*\]$)");
  static const RE2 path(R"((?:\.|/|[^\s:=<>]*/)[^:]*|[^\s:=<>]+\.(?:whl|zip|tgz|tar|tar\.(?:gz|bz2|xz)))");
  std::string place = without_name(spec);
  RE2::Replace(&place, extras, "");
  if (const auto found = from_file_url(place)) return found;
  return RE2::FullMatch(place, path) ? std::optional<Path>(place) : std::nullopt;
}

bool is_remote(const std::string& spec) {
  static const RE2 url(R"((?i)(?:[a-z][a-z0-9+.-]*://|git\+[\w.-]+@)\S+)");
  return RE2::FullMatch(without_name(spec), url);
}

std::optional<Requirement> from_index(const std::string& spec) {
  const auto named = Requirement::parse(spec);
  return named && !named->url && !named->marker && VersionRange::parse(named->specifier) ? named
                                                                                         : std::nullopt;
}

std::string why_unreadable(const std::string& spec) {
  static const RE2 conda(R"(^[\w.-]+\s*=[^=])");
  if (RE2::PartialMatch(spec, conda)) return "a single = is conda's syntax, and pip needs ==";
  const auto named = Requirement::parse(spec);
  return named && !named->url ? "its version range is not valid" : "it is not a requirement, a URL or a path";
}

Path located(const Path& path, const Path& folder) {
  std::error_code ignored;
  return !fs::exists(folder / path, ignored) && fs::exists(path, ignored) ? path : folder / path;
}

std::string absolute_path(const Path& path) {
  std::error_code ignored;
  const Path normal = (fs::current_path(ignored) / path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace wheelyard
