// Writes a yard's channels as a static site.
#pragma once

#include "core/plan/plan.hpp"
#include "resolver/guess/release_names.hpp"
#include "store/yard.hpp"

namespace wheelyard {

struct ExportRequest {
  Path folder;  // a new one, or an earlier export
  Strings selectors;
  bool current = false;  // leave out superseded and yanked wheels
  bool no_releases = false;
  std::string release_name;  // as `release_assets` takes it
  bool replace = false;      // delete even wheels that this yard never had
};

struct ExportReport {
  std::int64_t wheels = 0;
  std::int64_t bytes = 0;
  int copied_wheels = 0;
  ReleaseAssets releases;
};

// The plan gives the cells' GPU tests. It changes nothing in the yard. Throws InputError, having written no
// wheel, if the folder holds anything that would be lost.
ExportReport export_site(Yard& yard, const ExportRequest& request, const Plan& plan = {});

}  // namespace wheelyard
