#include "scheduler/attempt/donors.hpp"

#include <algorithm>

#include "builder/attempt/reuse.hpp"
#include "core/state/status.hpp"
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

// Lower is likelier to serve. Within a flavour, installers prefer the nearest Python's wheel.
std::pair<int, int> distance(const Cell& built, const Cell& wanted) {
  const int flavours = built.flavour == wanted.flavour ? 0
                       : is_patch_of(built.flavour, wanted.flavour) ||
                               (wanted.flavour.is_conda() && built.flavour.torch == wanted.flavour.torch)
                           ? 1
                           : 2;
  return {flavours, wanted.python.minor - built.python.minor};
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
    if (!is_forwards(other, cell) || cell_wheel.may_be_faulty() ||
        !gpu_failure(cell_wheel.gpu_runs).empty() || !tags_allow(cell_wheel.wheel->name, cell.python))
      continue;
    if (best != nullptr && distance(best->cell, cell) <= distance(other, cell)) continue;
    // Within a flavour the file itself is shared, and installers would still take the later number.
    if (served != nullptr && other.flavour == cell.flavour &&
        cell_wheel.wheel->name.build_number() <= served_number)
      continue;
    if (has_new_torch && other.flavour != cell.flavour) continue;
    if (has_same_settings(cell_wheel, spec)) best = &cell_wheel;
  }
  return best;
}

bool expects_reuse(const Spec& spec, const WheelIndex& index) {
  const CellWheel* donor = find_donor(spec, index);
  const TorchUse use = spec.recipe->links_torch ? TorchUse::cxx_api : TorchUse::none;
  return donor != nullptr && BuildRequest{.inputs = spec}.takes("reused_wheel") &&
         reason_to_reuse(spec, donor->cell, use).has_value();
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

std::vector<Rival> find_rivals(const Cell& cell, const Plan& plan, const WheelIndex& index) {
  const Cell family = cell.family();
  const auto cell_wheels = index.wheels_of(family.package);
  std::vector<Rival> rivals;
  for (auto other = std::ranges::lower_bound(cell_wheels, family, {}, &CellWheel::cell);
       other != cell_wheels.end(); ++other) {
    if (other->cell.version != family.version || other->cell.flavour != family.flavour) break;
    if (other->cell.arch != family.arch || other->cell == cell || index.served(other->cell) != &*other)
      continue;
    const bool is_current = cell_status(other->cell, plan, index, {}).wheel == WheelState::current;
    rivals.push_back({other->wheel->name, other->cell.python, is_current});
  }
  return rivals;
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
