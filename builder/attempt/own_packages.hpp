// The packages that the yard builds, as one cell's attempt sees them. None is ever taken from an index.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/documents/provenance.hpp"
#include "core/matrix/cell.hpp"

namespace wheelyard {

// One version, for the attempt's own flavour, Python and CPU.
struct OwnRelease {
  Version version;
  std::optional<WheelFile> wheel;
  std::string obstacle;  // why it will get no wheel; without one, it can be waited for
  Source source;         // without credentials
  std::string commit;
};

struct OwnPackage {
  PackageName name;
  std::vector<OwnRelease> releases;
  bool takes_any_version = false;  // of the package index
};

// The newest in the range that is no fork and has no obstacle, or else the only fork. Null if there is none.
// Throws Error if there are only forks, and more than one. Pure.
const OwnRelease* choose_release(const OwnPackage& package, const VersionRange& range);

// The one that is built from just that source, or null. Pure.
const OwnRelease* find_release(const OwnPackage& package, const Source& source);

}  // namespace wheelyard
