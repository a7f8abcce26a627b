// What a reader sees of a yard: its plan, its wheels and its work.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "core/state/status.hpp"

namespace wheelyard {

// Immutable, and cheap to copy. Left as it is made, it shows a yard that does not exist yet.
struct Snapshot {
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const WheelIndex> index = std::make_shared<const WheelIndex>();
  std::shared_ptr<const WorkRecord> work = std::make_shared<const WorkRecord>();
  bool is_scheduled = false;  // some process builds in this yard

  CellStatus status(const Cell& cell) const { return cell_status(cell, *plan, *index, *work); }
  std::vector<CellStatus> statuses(const CellPage& page = {}) const {
    return cell_statuses(*plan, *index, *work, page);
  }
  // Whether there is anything to tell of a cell: the matrix allows it, or it has work or a wheel.
  bool knows(const CellStatus& status) const;
  // Each package that the matrix names or allows by name, or that has a wheel, with the versions that the
  // matrix gives, that `latest` stands for or that have a wheel.
  std::map<PackageName, std::set<Version>> known_versions() const;
};

}  // namespace wheelyard
