#include "server/board/grids.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

namespace wheelyard {
namespace {

struct Outline {
  std::set<Flavour> flavours;
  std::set<Python> pythons;
};
using Outlines = std::map<std::tuple<PackageName, Version, Arch>, Outline>;

void include(Outlines& outlines, const Cell& cell) {
  Outline& outline = outlines[{cell.package, cell.version, cell.arch}];
  outline.flavours.insert(cell.flavour);
  outline.pythons.insert(cell.python);
}

// A Python that no flavour of the grid has still gets its column, whose squares say so.
void include_asked_pythons(Outlines& outlines, const Plan& plan) {
  std::multimap<PackageName, const Package*> entries;
  for (const Package& package : plan.matrix().packages) entries.emplace(package.name, &package);
  for (auto& [key, outline] : outlines) {
    const auto& [name, version, arch] = key;
    for (auto [entry, end] = entries.equal_range(name); entry != end; ++entry) {
      const Package& package = *entry->second;
      if (std::ranges::count(package.versions, version) > 0)
        outline.pythons.insert(package.axes.python.begin(), package.axes.python.end());
    }
  }
}

Square listed_square(const CellStatus& status, const WheelIndex& index) {
  Square square{.wheel = status.wheel,
                .work = status.work,
                .green = status.green(),
                .reason = status.reason,
                .gpu_summary = status.gpu_summary()};
  if (status.work == WorkState::idle && !status.cell_wheel && !index.wheels_of(status.cell).empty())
    square.reason = "its wheel was yanked";
  return square;
}

Square unlisted_square(const Cell& cell, const Plan& plan) {
  const auto answer = plan.spec_for(cell);
  const auto* refusal = std::get_if<Refusal>(&answer);
  if (refusal == nullptr) return {.presence = Presence::on_demand};
  return {.presence = Presence::absent, .reason = replace_all(refusal->reason, cell.str(), "this cell")};
}

}  // namespace

std::string to_string(Presence presence) {
  constexpr std::array kNames{"listed", "on_demand", "absent"};
  return kNames.at(static_cast<size_t>(presence));
}

Grids arrange_grids(const Plan& plan, const WheelIndex& index, const WorkRecord& work) {
  const std::vector<CellStatus> statuses = cell_statuses(plan, index, work);
  Outlines outlines;
  for (const CellStatus& status : statuses) include(outlines, status.cell);
  std::set<Omission> omissions;
  for (const Pruned& p : plan.pruned()) {
    if (const auto cell =
            Cell::parse(join({p.package, p.version, p.torch + "+" + p.cuda, p.python, p.arch}, "/"))) {
      include(outlines, *cell);
    } else if (p.python == "*") {
      omissions.insert({p.package == "*" ? "" : p.package, p.reason});
    }
  }
  include_asked_pythons(outlines, plan);

  Grids result{.omissions = {omissions.begin(), omissions.end()}};
  for (const auto& [key, outline] : outlines) {
    const auto& [package, version, arch] = key;
    Grid grid{package, version, arch, {outline.pythons.begin(), outline.pythons.end()}};
    for (const Flavour& flavour : outline.flavours) {
      std::vector<Square>& row = grid.rows[flavour];
      for (const Python& python : grid.pythons) {
        const Cell cell{package, version, flavour, python, arch};
        const auto status = std::ranges::lower_bound(statuses, cell, {}, &CellStatus::cell);
        const bool listed = status != statuses.end() && status->cell == cell;
        row.push_back(listed ? listed_square(*status, index) : unlisted_square(cell, plan));
      }
    }
    result.grids.push_back(std::move(grid));
  }
  return result;
}

}  // namespace wheelyard
