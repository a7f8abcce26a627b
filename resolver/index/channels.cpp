#include "resolver/index/channels.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/state/status.hpp"
#include "core/torch/tags.hpp"

namespace wheelyard {

Channels list_channels(const Plan& plan, const WheelIndex& index) {
  Channels channels;
  for (const Spec& spec : plan.specs()) channels.insert(spec.cell.flavour);
  if (plan.matrix().on_demand || !plan.matrix().allow.empty()) {
    for (const TorchBuild& build : plan.catalogue().builds) channels.insert(build.flavour);
  }
  for (const CellWheel& cell_wheel : index.cell_wheels()) channels.insert(cell_wheel.cell.flavour);
  return channels;
}

std::set<std::string> list_forks(const Plan& plan, const WheelIndex& index) {
  std::set<std::string> labels;
  for (const Package& package : plan.matrix().packages) {
    if (package.has_source()) labels.insert(package.versions.front().local());
  }
  for (const CellWheel& cell_wheel : index.cell_wheels()) labels.insert(cell_wheel.cell.version.local());
  labels.erase("");
  return labels;
}

Channel arrange_channel(const ChannelName& name, std::span<const CellWheel> cell_wheels, const Plan& plan) {
  std::map<std::pair<PackageName, Version>, std::vector<const CellWheel*>> served;
  std::vector<const CellWheel*> others;
  const Cell* last_served = nullptr;
  Channel channel;
  for (const CellWheel& cell_wheel : cell_wheels) {
    const Cell& cell = cell_wheel.cell;
    if (cell.flavour != name.flavour || cell.version.local() != name.fork || is_withheld(cell_wheel, plan))
      continue;
    if (cell_wheel.wheel->yanked || (last_served != nullptr && *last_served == cell)) {
      others.push_back(&cell_wheel);
      continue;
    }
    last_served = &cell;
    served[{cell.package, cell.version}].push_back(&cell_wheel);
    channel[cell.package].push_back(cell_wheel.wheel);
  }
  for (const CellWheel* other : others) {
    const auto is_displaced = [&](const CellWheel* own) {
      return may_displace(other->wheel->name, own->wheel->name, own->cell.python, own->cell.arch);
    };
    if (other->wheel->yanked ||
        std::ranges::none_of(served[{other->cell.package, other->cell.version}], is_displaced))
      channel[other->cell.package].push_back(other->wheel);
  }
  for (auto& [package, wheels] : channel) {
    std::sort(wheels.begin(), wheels.end(), [](const auto& a, const auto& b) {
      return a->name.version != b->name.version ? a->name.version < b->name.version : a->id < b->id;
    });
    const auto same = [](const auto& a, const auto& b) { return a->id == b->id; };
    wheels.erase(std::unique(wheels.begin(), wheels.end(), same), wheels.end());
  }
  return channel;
}

std::string explain_unknown_channel(std::string_view flavour, const Channels& channels) {
  constexpr std::ptrdiff_t kMostNames = 8;
  std::string text = "this yard has no channel for " + quote(flavour);
  if (channels.empty()) return text + ", nor any other: its matrix plans no cell and it has no wheel\n";
  Strings names;
  for (const Flavour& known : channels) names.push_back(known.str());
  auto nearest = nearest_spelling(flavour, names);
  for (const std::string& name : names) {
    if (!nearest && name.starts_with(flavour)) nearest = name;  // a torch without its CUDA
  }
  if (nearest) text += fmt::format("; the nearest is {}", *nearest);
  // Those beside the nearest, or else the newest.
  const std::ptrdiff_t count = std::min(kMostNames, std::ssize(names));
  const auto middle = std::ranges::find(names, nearest) - names.begin();
  const auto first =
      names.begin() + std::clamp<std::ptrdiff_t>(middle - (count / 2), 0, std::ssize(names) - count);
  return fmt::format(
      "{}\n{}:\n  /whl/torch-{}/\n", text,
      count == std::ssize(names) ? "Its channels" : fmt::format("Some of its {} channels", names.size()),
      join(Strings(first, first + count), "/\n  /whl/torch-"));
}

}  // namespace wheelyard
