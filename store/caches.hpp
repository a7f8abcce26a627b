// What a Yard keeps in memory between calls, for use within this folder.
#pragma once

#include <mutex>

#include "core/state/status.hpp"
#include "store/readers.hpp"

namespace wheelyard {

// A WorkRecord, and the revisions that it shows.
struct LoadedWork {
  WorkRecord record;
  std::int64_t revision = -1;
  std::int64_t queue_revision = -1;
};

struct Caches {
  std::mutex index_mutex;
  std::shared_ptr<const WheelIndex> index;
  std::int64_t index_revision = -1;

  std::mutex work_mutex;
  std::shared_ptr<const LoadedWork> work;

  std::shared_ptr<Readers> readers;
};

}  // namespace wheelyard
