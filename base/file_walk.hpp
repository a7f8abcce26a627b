#pragma once

#include <functional>

#include <sys/stat.h>

#include "base/files.hpp"

namespace wheelyard {

// Calls `take` for the folder and all that is in it, and enters the folders for which it returns true.
// Follows no link, and passes over what vanishes or cannot be read.
void walk_files(const Path& folder,
                const std::function<bool(std::string_view path, const struct stat&)>& take);

inline std::int64_t bytes_on_disk(const struct stat& status) {
  return std::int64_t{status.st_blocks} * S_BLKSIZE;
}

}  // namespace wheelyard
