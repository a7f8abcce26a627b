#include "core/pep/requirement.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace wheelyard {

std::optional<Requirement> Requirement::parse(std::string_view text) {
  static const RE2 form(
      R"((?s)\s*([\w.-]+)\s*(\[[\w.,\s-]*\])?\s*(?:@\s*(\S+)|\(?\s*([<>=!~][^;()@/:]*)?\)?)\s*(?:;(.*))?)");
  std::string name, extras, url, specifier, marker;
  if (!RE2::FullMatch(text, form, &name, &extras, &url, &specifier, &marker)) return std::nullopt;
  const auto package = PackageName::parse(name);
  if (!package) return std::nullopt;
  for (std::string* part : {&extras, &specifier}) RE2::GlobalReplace(part, R"(\s)", "");
  Requirement requirement{*package, extras, specifier};
  if (!url.empty()) requirement.url = url;
  if (!trim(marker).empty()) requirement.marker = trim(marker);
  return requirement;
}

bool Requirement::is_for_extra() const {
  static const RE2 extra(R"(\bextra\s*==)");
  return marker && RE2::PartialMatch(*marker, extra);
}

}  // namespace wheelyard
