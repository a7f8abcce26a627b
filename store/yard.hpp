// The yard: DATA/yard.db. The other headers of this folder are the functions over it, one per subject.
#pragma once

#include <memory>

#include "base/files.hpp"

namespace wheelyard {

class Database;
struct Caches;

// Safe to share between threads, and between processes on one machine.
class Yard {
 public:
  // Opens the yard in a data folder, making or migrating it as needed. Throws Error, having touched
  // nothing, if it is damaged, newer than this program or on a network file system.
  explicit Yard(const Path& folder);
  ~Yard();

  static bool exists(const Path& folder);

  const Path& folder() const;  // absolute
  // Random and fixed at creation: it marks the containers that are this yard's.
  const std::string& id() const;

  // Counters that rise when any process changes what they name. Cheap enough for every request: unless
  // something has been written since the last call, they read memory only.
  std::int64_t index_revision();  // wheels and their cells
  std::int64_t work_revision();   // the queue, attempts and pins; not logs

  // For use within this folder: this thread's connection, and what `load_wheel_index` and `load_work` keep.
  Database& database();
  Caches& caches();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wheelyard
