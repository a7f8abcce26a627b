// Finds wheels for the dependencies that no index has a wheel of.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "builder/attempt/request.hpp"
#include "builder/toolchain/assemble.hpp"

namespace wheelyard {

// Ends an attempt that must wait for another cell. It is no Error, so that nothing takes it for a failure.
struct NeedsWheel : std::exception {
  explicit NeedsWheel(Cell needed) : cell(std::move(needed)) {}
  Cell cell;
};

// The yard's own packages come from the cell's channel. Source releases are built offline, and kept in the
// cache.
class Dependencies {
 public:
  // `dependants` are the packages that wait for the request's, outermost first.
  Dependencies(const BuildRequest& request, StepContext& context, AttemptHost& host, Strings dependants = {});

  // As `assemble` and `require_resolvable`. They throw NeedsWheel, and Blocked if that wheel will not come.
  Assembled install(const Layer& layer);
  void require_installable(const Layer& layer);

  bool is_own(const std::string& requirement) const;
  // Each requirement by URL that one of the yard's packages is built from, as a pin on that package.
  Strings pins_for_urls(const Strings& requirements) const;
  // The requirements with those pins in place of the URLs.
  Strings without_own_urls(Strings requirements) const;
  // For the cell.
  const Strings& notes() const { return notes_; }

 private:
  template <typename Action>
  auto with_wheels(Layer layer, const Action& action);
  const OwnPackage* find_own(const PackageName& name) const;
  LocalWheel supply(const Layer& layer, const PackageName& name, const VersionRange& range);
  LocalWheel own_wheel(const OwnPackage& package, const VersionRange& range);
  LocalWheel built_release(const PackageName& name, const VersionRange& range);
  Json build_release(const BuildInputs& inputs, const Path& staging);

  const BuildRequest& request_;
  StepContext& context_;
  AttemptHost& host_;
  Strings dependants_;
  Path folder_;
  Strings notes_;
};

}  // namespace wheelyard
