// wheelyard.json, which lists an export's wheels with their evidence, so that another yard can take them.
#pragma once

#include "base/files.hpp"
#include "core/plan/plan.hpp"
#include "core/state/wheel_index.hpp"

namespace wheelyard {

constexpr std::string_view kManifestName = "wheelyard.json";

struct ExportedWheel {
  std::shared_ptr<const Wheel> wheel;  // from a manifest: its name, SHA-256, size, time and yank alone
  std::vector<CellWheel> cell_wheels;

  Path file() const { return Path("files") / wheel->sha256 / wheel->name.str(); }
};

// Oldest first.
std::vector<ExportedWheel> exported_wheels(const WheelIndex& index);

// The plan gives the cells' GPU tests.
std::string format_manifest(const std::vector<ExportedWheel>& wheels, const Plan& plan = {});
// What stands in a folder while its first export is being written.
std::string unfinished_manifest();
// Empty for an unfinished one. Throws InputError, naming the file, for anything else that is no manifest.
std::optional<std::vector<ExportedWheel>> parse_manifest(std::string_view text, const std::string& file);
std::optional<std::vector<ExportedWheel>> read_manifest(const Path& folder);

}  // namespace wheelyard
