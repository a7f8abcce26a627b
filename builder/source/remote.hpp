// Questions for git and the package index. They use this machine's own git and pip, and so its credentials,
// mirrors and proxies, and they run no package's code.
#pragma once

#include <functional>

#include "core/matrix/matrix.hpp"
#include "core/torch/axes.hpp"

namespace wheelyard {

// All of these throw Fault if the other side cannot be reached, and Error if it lacks what is asked for.

// Newest first, with pre-releases and without yanked ones. There are none for a name that the index lacks.
struct Releases {
  std::vector<Version> sources;
  std::vector<Version> wheels;  // for this machine
};
// Without a Python, the wheels are those for pip's own.
Releases list_releases(const PackageName& package, const std::optional<Python>& python,
                       const std::function<bool()>& should_stop);

// The newest version in the range that has a source release. Throws InputError if there is none.
Version latest_release(const PackageName& package, const VersionRange& range,
                       const std::function<bool()>& should_stop);

// The newest tag before a folder's commit, if the folder is in a repository and that tag is a version.
std::optional<Version> tagged_version(const Path& folder);

// The commit that the source's ref names now. A commit may be abbreviated.
std::string resolve_ref(const Source& source, const std::function<bool()>& should_stop);

// Clones a commit and its submodules into a new folder, with the history and the tags from which builds take
// their versions, and without the credentials in any URL.
void check_out(const Source& source, const std::string& commit, const Path& to,
               const std::function<bool()>& should_stop);

}  // namespace wheelyard
