// Things that are made once into DATA/cache, by any number of threads and processes.
#pragma once

#include <functional>

#include "base/json.hpp"
#include "builder/cache/leases.hpp"
#include "builder/host/reporter.hpp"

namespace wheelyard {

// A folder that holds root/, the facts of its making, and its checksums.
struct CacheEntry {
  Path folder;
  Path linked_from;  // the entry whose files it starts with, if any
  // Fills root/ of a folder beside it, which is renamed into place only when whole. Returns the facts.
  std::function<Json(const Path& staging)> make;
  std::function<void()> on_damage;  // called before a damaged one is made again
};

// Makes the entry unless it is there and whole, and returns its facts. It is checked when `holds` first takes
// it. Different entries are made at the same time.
Json make_once(const CacheEntry& entry, CacheLeases& leases, Reporter& reporter);

// Its files stay for those who use them now, and nobody else takes it for whole.
void discard_entry(const Path& folder);

// Calls `try_lock` until it succeeds. Throws Stopped.
void wait_for_turn(const std::function<bool()>& try_lock, Reporter& reporter);

// The folder in which the entry is made, and which is left if its maker is killed.
Path staging_of(const Path& entry);
std::optional<Path> entry_staged_in(const Path& folder);

}  // namespace wheelyard
