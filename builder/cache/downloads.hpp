// The caches of uv and micromamba, in TOOLCHAINS/.downloads. Layers are hard links to their files.
#pragma once

#include <memory>
#include <vector>

#include "base/file_lock.hpp"

namespace wheelyard {

// Every install shares this lock. Whoever removes downloads takes it alone.
std::unique_ptr<FileLock> downloads_lock(const Path& toolchains);
// uv's cache takes any number of installs at once. micromamba's does not: each of them ends by clearing out
// the archives, so they take this lock too.
std::unique_ptr<FileLock> conda_lock(const Path& toolchains);

// The folder of each unpacked package. Any of them can be removed alone, and is then fetched again.
std::vector<Path> downloaded_packages(const Path& toolchains);

}  // namespace wheelyard
