#include "core/state/snapshot.hpp"

namespace wheelyard {

bool Snapshot::knows(const CellStatus& status) const {
  return status.spec || status.work != WorkState::idle || !index->wheels_of(status.cell).empty();
}

std::map<PackageName, std::set<Version>> Snapshot::known_versions() const {
  std::map<PackageName, std::set<Version>> versions;
  for (const Package& package : plan->matrix().packages) {
    std::set<Version>& known = versions[package.name];
    known.insert(package.versions.begin(), package.versions.end());
    const auto pin = plan->pins().find(latest_pin(package.name, package.range));
    if (pin == plan->pins().end()) continue;
    if (const auto latest = Version::parse(pin->second)) known.insert(*latest);
  }
  for (const PackageName& name :
       plan->matrix().allow.recipes ? plan->matrix().index_recipes() : std::set<PackageName>()) {
    if (plan->allows(name)) versions[name];
  }
  for (const std::string& pattern : plan->matrix().allow.names) {
    if (const auto name = PackageName::parse(pattern); name && plan->allows(*name)) versions[*name];
  }
  for (const CellWheel& cell_wheel : index->cell_wheels()) {
    if (!is_withheld(cell_wheel, *plan)) versions[cell_wheel.cell.package].insert(cell_wheel.cell.version);
  }
  return versions;
}

}  // namespace wheelyard
