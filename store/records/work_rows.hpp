// The steps that attempts, the queue and pins share, for use within this folder. Those that write run
// inside the caller's transaction.
#pragma once

#include "core/plan/spec.hpp"
#include "core/state/status.hpp"
#include "store/sqlite/database.hpp"

namespace wheelyard {

// Each change to the queue, an attempt or a pin calls one of these. Returns the new revision.
std::int64_t note_work_change(Database& database);
void note_queue_change(Database& database);
void note_deletion(Database& database);  // of attempts

Attempt insert_attempt(Database& database, const Spec& spec);
void update_attempt(Database& database, const Attempt& attempt);
// Those that have changed since, and are the last at their cell or have succeeded.
void read_attempts_since(Database& database, std::int64_t revision, WorkRecord& into);

void add_file_costs(Database& database, const Cell& cell, const std::vector<FileCost>& files);
void drop_open_shards(Database& database, AttemptId attempt);

void remove_from_queue(Database& database, const Cell& cell);
std::vector<QueueEntry> read_queue(Database& database);

}  // namespace wheelyard
