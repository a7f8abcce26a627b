#include "builder/attempt/requirements.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/url.hpp"
#include "core/pep/requirement.hpp"

namespace wheelyard {
namespace {

std::optional<Requirement> on_torch(const std::string& text) {
  const auto requirement = Requirement::parse(text);
  return requirement && requirement->names_torch() && !requirement->is_for_extra() ? requirement
                                                                                   : std::nullopt;
}

bool is_torch_bound(const std::string& text) {
  const auto torch = on_torch(text);
  return torch && (torch->specifier.starts_with('<') || torch->specifier.starts_with('>'));
}

}  // namespace

Strings other_than_torch(const Strings& declared) {
  Strings kept;
  for (const std::string& text : declared) {
    const auto requirement = Requirement::parse(text);
    if (requirement && (requirement->names_torch() || requirement->is_for_extra())) continue;
    if (!requirement || requirement->url) {
      throw Error(
          "the package requires " + quote(without_credentials(text)) + ", which is not on an index",
          "give that repository to `wheelyard add`, or name the package by version, through `patches`");
    }
    kept.push_back(text);
  }
  return kept;
}

Strings unpinned_from_torch(const Strings& declared) {
  Strings kept = other_than_torch(declared);
  std::ranges::copy_if(declared, std::back_inserter(kept), is_torch_bound);
  return kept;
}

bool requires_torch(const Strings& declared) {
  return std::ranges::any_of(declared, [](const std::string& text) { return on_torch(text).has_value(); });
}

}  // namespace wheelyard
