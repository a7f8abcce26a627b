// The list of what a cached folder held when it was made, by which damage is noticed.
#pragma once

#include <optional>

#include "base/files.hpp"

namespace wheelyard {

// Each file's name, size, time and SHA-256, and each link's target. A file whose size and time are as in
// `earlier`, the list of a folder that this one was linked from, is not read again. .pyc files are left
// out, since Python renews them.
std::string list_checksums(const Path& folder, std::string_view earlier = {});

// The name of a file that is missing or has changed. Reads only the files whose time has changed.
std::optional<std::string> first_damaged(const Path& folder, std::string_view checksums);

}  // namespace wheelyard
