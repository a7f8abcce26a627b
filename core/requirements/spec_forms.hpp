// Tells apart the forms in which pip takes a requirement. A spec has no marker and no options.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "core/pep/requirement.hpp"

namespace wheelyard {

inline constexpr std::string_view kHasVariable = "it uses an environment variable, which may hold a secret";
bool has_variable(const std::string& text);

// The folder or archive on this machine that the spec names, without extras.
std::optional<Path> local_path(const std::string& spec);
// A URL, with or without a name before it.
bool is_remote(const std::string& spec);
// A name, with a valid range or none.
std::optional<Requirement> from_index(const std::string& spec);
// For a spec of none of these forms.
std::string why_unreadable(const std::string& spec);

// In `folder`, unless the path exists only in the current folder.
Path located(const Path& path, const Path& folder);
// Without dots, and without a slash at the end.
std::string absolute_path(const Path& path);

}  // namespace wheelyard
