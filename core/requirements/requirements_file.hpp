// What a project says it needs, from the files in which projects say so.
#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "core/torch/axes.hpp"

namespace wheelyard {

// One line of a project's requirements.
struct ListedRequirement {
  std::string where;  // "requirements.txt:12"
  std::string spec;   // in pip's syntax, without marker, hashes, options or -e. A folder is an absolute path
  std::string skipped;  // why it does not count, or empty
};

// From a requirements file, a pyproject.toml or a conda environment file. Throws InputError, as "FILE:LINE:
// cause".
std::vector<ListedRequirement> read_requirements(const Path& file, const std::vector<Python>& pythons,
                                                 const std::vector<Arch>& arches);

}  // namespace wheelyard
