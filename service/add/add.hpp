// `wheelyard add`.
#pragma once

#include <vector>

#include "service/add/candidate.hpp"
#include "service/source_reader.hpp"

namespace wheelyard {

struct AddRequest {
  Path matrix_file;  // one that does not exist is begun as by `init`
  Path data;
  Strings specs;
  Strings requirement_files;
};

struct AddReport {
  std::vector<AddCandidate> candidates;  // none is open
  Plan plan;                             // of the matrix as it now is
  bool began_matrix = false;
  Strings new_forks;  // where the entries are that were plain packages until now

  // Those of a candidate that was added or is present.
  std::vector<Cell> cells_of(const AddCandidate& candidate) const;
};

// Adds all that it can; a candidate that fails leaves no trace. Throws InputError for a file that cannot be
// read, and Stopped.
AddReport add_packages(const AddRequest& request, SourceReader& reader);

}  // namespace wheelyard
