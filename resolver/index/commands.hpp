// The commands that users are told to run. `url` is the yard's address, with or without a final slash.
#pragma once

#include "core/matrix/cell.hpp"

namespace wheelyard {

enum class Installer { pip, uv };

// It forbids the package's source release, which would win whenever it is newer.
std::string install_command(Installer installer, std::string_view url, const Cell& cell);
// For cells of one flavour, and then other requirements.
std::string install_command(Installer installer, std::string_view url, const std::vector<Cell>& cells,
                            const Strings& others);
// The same as lines of a requirements.txt, and as tables of a pyproject.toml that uv reads.
std::string requirements_lines(std::string_view url, const Cell& cell);
std::string pyproject_tables(std::string_view url, const Cell& cell);
std::string client_install_command(Installer installer, std::string_view url);
std::string client_use_command(std::string_view url);

}  // namespace wheelyard
