// Puts layers into the cache.
#pragma once

#include "builder/step/step.hpp"
#include "builder/toolchain/layer.hpp"
#include "core/documents/provenance.hpp"

namespace wheelyard {

struct Assembled {
  std::vector<Mount> mounts;               // the layer's own first, then any that it cannot run without
  Environment versions;                    // of all that is installed in it, by package
  std::vector<ToolchainPackage> packages;  // the same, with the archives that they came in
};

// A layer needs a package that is withheld, or that the index has only as a source release.
class LacksWheel : public Error {
 public:
  LacksWheel(const std::string& message, PackageName package, VersionRange range)
      : Error(message), package_(std::move(package)), range_(std::move(range)) {}
  const PackageName& package() const { return package_; }
  const VersionRange& range() const { return range_; }

 private:
  PackageName package_;
  VersionRange range_;
};

// Installs the layer, and those under it, unless the cache has them. Throws Blocked if a compiler, a Python
// or a torch cannot be had, and Error if the packages asked for on top of them cannot.
Assembled assemble(StepContext& context, const Layer& layer);

// Throws Error unless the layer's packages could be installed. Installs only its base.
void require_resolvable(StepContext& context, const Layer& layer);

}  // namespace wheelyard
