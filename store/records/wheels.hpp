// Wheels: their bytes, in chunks, and the rows that publish them.
#pragma once

#include "core/state/wheel_index.hpp"
#include "store/yard.hpp"

namespace wheelyard {

// The number for a new wheel's build tag: the Unix time, or the last number plus one.
std::int64_t next_build_number(Yard& yard);

struct NewWheel {
  Path file;  // its last part is the name to publish
  std::string metadata;
  std::string requires_python;
  std::vector<Gpu> gpus;
  std::string original_sha256;  // of an imported file, before it was retagged
  std::optional<AttemptId> attempt;
  std::vector<CellWheel> cell_wheels;  // without their `wheel`
  std::string provenance;              // a predicate from core/documents/provenance.hpp
  // For a wheel that another yard published: the bytes that it must have, and its history there.
  std::shared_ptr<const Wheel> exported;
  std::optional<std::string> importer;  // the actor, for the audit log
};

// Commits the bytes in short transactions and then, in one, the rows: readers see all of it or nothing.
// Throws Error if the yard has a wheel of that name, or once had one with other bytes.
Wheel publish_wheel(Yard& yard, const NewWheel& wheel);
// Records that a published wheel serves a cell, with its checks, in place of any earlier record.
void save_cell_wheel(Yard& yard, const CellWheel& cell_wheel);
// An empty optional undoes a yank. Returns whether that changed anything.
bool set_yanked(Yard& yard, WheelId wheel, const std::optional<std::string>& reason);
// Deletes the chunks of a publisher that died, and of collected wheels that nobody reads any more.
void sweep_unpublished(Yard& yard);

// Kept until the index's revision changes, so it is cheap and never stale.
std::shared_ptr<const WheelIndex> load_wheel_index(Yard& yard);
std::optional<Wheel> find_wheel(Yard& yard, std::string_view sha256, std::string_view filename);
// The wheels that were imported from a file with this digest.
std::vector<WheelId> imported_from(Yard& yard, std::string_view original_sha256);
std::string wheel_metadata(Yard& yard, WheelId wheel);
// Its in-toto statement, if it has one.
std::optional<std::string> wheel_provenance(Yard& yard, const Wheel& wheel);
// Whether the yard has this file, or had it until `gc` took it.
bool has_known(Yard& yard, const WheelName& name, std::string_view sha256);

// While a lease lives the wheel's bytes stay, even if it is collected. Null if it has been already.
using WheelLease = std::shared_ptr<const void>;
WheelLease lease_wheel(Yard& yard, WheelId wheel);
// Reads from `offset`, no further than the end of that chunk. Returns how much it read: 0 at the end.
size_t read_wheel(Yard& yard, WheelId wheel, std::int64_t offset, std::span<char> into);
// Throws Error if the bytes are not those that were published.
void copy_wheel(Yard& yard, WheelId wheel, const Path& file);

}  // namespace wheelyard
