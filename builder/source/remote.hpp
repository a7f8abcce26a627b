// Questions for git and the package index. They use this machine's own git and pip, and so its credentials,
// mirrors and proxies, and they run no package's code.
#pragma once

#include <functional>

#include "core/matrix/matrix.hpp"

namespace wheelyard {

// All of these throw Fault if the other side cannot be reached, and Error if it lacks what is asked for.

// The newest version that has a source release.
Version latest_release(const PackageName& package, const std::function<bool()>& should_stop);

// The commit that the source's ref names now.
std::string resolve_ref(const Source& source, const std::function<bool()>& should_stop);

// Clones a commit and its submodules into a new folder, with the history and the tags from which builds take
// their versions, and without the credentials in any URL.
void check_out(const Source& source, const std::string& commit, const Path& to,
               const std::function<bool()>& should_stop);

}  // namespace wheelyard
