// What earlier attempts show about the cores and the memory that a build can use. Pure.
#pragma once

#include <map>
#include <tuple>

#include "core/state/status.hpp"

namespace wheelyard {

// A figure is 0 where they showed nothing.
struct PastNeeds {
  CompileSize measured;
  int killed_at_mb = 0;  // the most memory for each job with which a pod was killed

  // What was measured, with room to spare. Until that is whole, at least the recipe's guess.
  int expected_mb(const Recipe& recipe) const;
};

// Answers for the cells of one release, those with CUDA apart from those without.
class PastAttempts {
 public:
  explicit PastAttempts(const WorkRecord& work) : work_(work) {}
  const PastNeeds& needs_of(const Cell& cell);

 private:
  const WorkRecord& work_;
  std::map<std::tuple<PackageName, Version, bool>, PastNeeds> known_;
};

}  // namespace wheelyard
