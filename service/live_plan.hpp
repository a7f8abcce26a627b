// The plan of a matrix file, with its moving parts looked up.
#pragma once

#include <chrono>

#include "core/plan/plan.hpp"
#include "store/yard.hpp"

namespace wheelyard {

enum class Lookup {
  none,      // no network and no write: the yard's pins as they are
  latest,    // asks the package index for each `latest` without a pin, and writes nothing
  missing,   // resolves and saves all that has no pin
  requests,  // `missing`, and the newest release of each package that is built on demand only
  releases,  // `requests`, and each newest release again
  all,       // resolves everything again: `build --refresh`
};

// Source folders are always hashed anew. `yard` may be null. Throws InputError for a broken matrix; a
// look-up that fails is logged, and leaves its pin as it was.
Plan load_plan(const Path& matrix_file, Yard* yard, Lookup lookup);

// Follows a matrix file as it changes. Safe to share between threads.
class LivePlan {
 public:
  // Throws InputError if the file is broken. One that does not exist yet gives an empty plan.
  LivePlan(Path matrix_file, Yard& yard, Lookup lookup,
           std::chrono::seconds release_interval = std::chrono::hours(1));

  // The last good plan. The pointer changes only when the plan does.
  std::shared_ptr<const Plan> current() const;
  // Why the file as it stands is not in use, or nothing.
  std::optional<std::string> error() const;

  // Plans again if the file, a patch, a source folder, an own torch or a pin has changed. Where `lookup` lets
  // it save pins, it also looks for new releases, in the background. Call it about once a second, from one
  // thread.
  void refresh();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace wheelyard
