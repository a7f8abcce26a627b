#include "scheduler/attempt/donors.hpp"

#include <algorithm>

#include "core/torch/compatibility.hpp"
#include "wheel/tags.hpp"

namespace wheelyard {
namespace {

// Another flavour has another torch in any case, so its origin says nothing.
bool has_same_settings(const CellWheel& other, Spec spec) {
  const bool is_same_flavour = other.cell.flavour == spec.cell.flavour;
  spec.cell = other.cell;
  BuildKey key = spec.key();
  if (!is_same_flavour) key.torch.reset();
  return other.was_built_from(key);
}

// Lower is likelier to serve.
int distance(const Flavour& built, const Flavour& wanted) {
  if (built == wanted) return 0;
  if (is_patch_of(built, wanted)) return 1;
  return built.torch <= wanted.torch ? 2 : 3;
}

}  // namespace

const CellWheel* find_donor(const Spec& spec, const WheelIndex& index) {
  const Cell& cell = spec.cell;
  // A retry after a yank is meant to compile again.
  if (std::ranges::any_of(index.wheels_of(cell),
                          [](const CellWheel& cell_wheel) { return cell_wheel.wheel->yanked.has_value(); }))
    return nullptr;
  const CellWheel* served = index.served(cell);
  // Another flavour's wheel may be a copy of the very build that a new origin of torch has made stale.
  const BuildKey key = spec.key();
  const bool has_new_torch = served != nullptr && served->key.spec == key.spec && !served->is_current(spec);
  const std::int64_t served_number = served == nullptr ? 0 : served->wheel->name.build_number();
  const CellWheel* best = nullptr;
  for (const CellWheel& cell_wheel : index.wheels_of(cell.package)) {
    const Cell& other = cell_wheel.cell;
    if (other.version != cell.version || other.arch != cell.arch || other == cell || cell_wheel.wheel->yanked)
      continue;
    if (!cuda_allows(other.flavour.cuda, cell.flavour.cuda) ||
        !tags_allow(cell_wheel.wheel->name, cell.python))
      continue;
    if (best != nullptr &&
        distance(best->cell.flavour, cell.flavour) <= distance(other.flavour, cell.flavour))
      continue;
    // Within a flavour the file itself is shared, and installers would still take the later number.
    if (served != nullptr && other.flavour == cell.flavour &&
        cell_wheel.wheel->name.build_number() <= served_number)
      continue;
    if (has_new_torch && other.flavour != cell.flavour) continue;
    if (has_same_settings(cell_wheel, spec)) best = &cell_wheel;
  }
  return best;
}

bool has_built_sibling(const Spec& spec, const WheelIndex& index) {
  const Cell family = spec.cell.family();
  const auto cell_wheels = index.wheels_of(family.package);
  for (auto cell_wheel = std::ranges::lower_bound(cell_wheels, family, {}, &CellWheel::cell);
       cell_wheel != cell_wheels.end(); ++cell_wheel) {
    if (cell_wheel->cell.version != family.version || cell_wheel->cell.flavour != family.flavour) break;
    if (cell_wheel->cell.arch == family.arch && cell_wheel->cell != spec.cell &&
        has_same_settings(*cell_wheel, spec))
      return true;
  }
  return false;
}

int pythons_left(const Spec& spec, const Plan& plan, const WheelIndex& index) {
  const Cell family = spec.cell.family();
  const auto is_left = [&](const Spec& other) {
    if (other.cell.flavour != family.flavour || other.cell.family() != family || other.cell == spec.cell)
      return false;
    const CellWheel* served = index.served(other.cell);
    return served == nullptr || !served->was_built_from(other.key());
  };
  return 1 + static_cast<int>(std::ranges::count_if(plan.specs(), is_left));
}

}  // namespace wheelyard
