// The commands that users are told to run. `url` is the yard's address, with or without a final slash.
#pragma once

#include "core/plan/plan.hpp"

namespace wheelyard {

enum class Installer { pip, uv };

// What users install to have the cell's package in a usable state: its recipe's `installs`, or else itself.
std::string usable_requirement(const Cell& cell, const Plan& plan);

// It forbids the package's source release, which would win whenever it is newer. It also forbids wheels of
// torch, which has no source release: so only the installed torch can be taken, and it is never replaced.
// The cells are of one flavour, and the other requirements follow them.
std::string install_command(Installer installer, std::string_view url, const Plan& plan,
                            const std::vector<Cell>& cells, const Strings& others = {});
// The same for uv, with the channel as an index.
std::string uv_index_command(std::string_view url, const Plan& plan, const Cell& cell);
// The same as lines of a requirements.txt, and as tables of a pyproject.toml that uv reads. Both name torch.
std::string requirements_lines(std::string_view url, const Plan& plan, const Cell& cell);
std::string pyproject_tables(std::string_view url, const Plan& plan, const Cell& cell);
// None unless it is one of PyTorch's own builds.
std::optional<std::string> torch_command(Installer installer, const TorchBuild& build);
std::string project_command(std::string_view url);
std::string client_install_command(Installer installer, std::string_view url);
std::string client_use_command(std::string_view url);

}  // namespace wheelyard
