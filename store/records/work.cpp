// The revisions of the work, and the record of it that is kept in memory.
#include "store/caches.hpp"
#include "store/records/attempts.hpp"
#include "store/records/work_rows.hpp"

namespace wheelyard {
namespace {

void bring_up_to_date(Database& database, LoadedWork& work) {
  const ReadTransaction snapshot(database);
  if (database.integer("SELECT deletion_revision FROM yard") > work.revision) work = {};
  read_attempts_since(database, work.revision, work.record);
  work.revision = database.integer("SELECT work_revision FROM yard");
  const std::int64_t queue_revision = database.integer("SELECT queue_revision FROM yard");
  if (queue_revision != work.queue_revision) work.record.queue = read_queue(database);
  work.queue_revision = queue_revision;
}

}  // namespace

std::int64_t note_work_change(Database& database) {
  return database.integer("UPDATE yard SET work_revision = work_revision + 1 RETURNING work_revision");
}

void note_queue_change(Database& database) {
  database.run("UPDATE yard SET work_revision = work_revision + 1, queue_revision = work_revision + 1");
}

void note_deletion(Database& database) {
  database.run("UPDATE yard SET work_revision = work_revision + 1, deletion_revision = work_revision + 1");
}

std::shared_ptr<const WorkRecord> load_work(Yard& yard) {
  const std::int64_t revision = yard.work_revision();
  Caches& caches = yard.caches();
  const std::lock_guard lock(caches.work_mutex);
  if (!caches.work || caches.work->revision < revision) {
    auto work = caches.work ? std::make_shared<LoadedWork>(*caches.work) : std::make_shared<LoadedWork>();
    bring_up_to_date(yard.database(), *work);
    caches.work = std::move(work);
  }
  return {caches.work, &caches.work->record};
}

}  // namespace wheelyard
