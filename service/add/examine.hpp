// Finds out what each candidate of `add` is, and whether it needs compiling. Those that stay open are to be
// added.
#pragma once

#include <vector>

#include "service/add/candidate.hpp"
#include "service/source_reader.hpp"

namespace wheelyard {

// Repositories, folders and archives. It adds a candidate for each repository that one of them requires.
void examine_sources(std::vector<AddCandidate>& candidates, const Plan& plan, const Path& folder,
                     SourceReader& reader);

// Names on the package index. Call it second, so that no index is asked for a source's name.
void examine_releases(std::vector<AddCandidate>& candidates, const Plan& plan, SourceReader& reader);

}  // namespace wheelyard
