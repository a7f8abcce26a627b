#include "scheduler/kubernetes/worker_session.hpp"

#include <cstring>
#include <fstream>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/secret.hpp"
#include "builder/source/folder.hpp"
#include "scheduler/attempt/request.hpp"
#include "store/records/attempts.hpp"
#include "store/records/logs.hpp"
#include "store/records/wheels.hpp"

namespace wheelyard {
namespace fs = std::filesystem;
namespace {

constexpr std::int64_t kLongestLog = std::int64_t{1} << 30;

// Empty if the matrix has moved on since the cell was put in its Job.
std::optional<Spec> spec_of(const Plan& plan, const JobCell& cell) {
  auto answer = plan.spec_for(cell.cell);
  Spec* spec = std::get_if<Spec>(&answer);
  return spec != nullptr && spec->key().spec == cell.spec_key ? std::optional(std::move(*spec))
                                                              : std::nullopt;
}

WorkOrder make_work_order(Yard& yard, const Snapshot& snapshot, const Spec& spec, const Terms& terms) {
  WorkOrder order{new_secret(), terms, make_request(yard, snapshot, spec, terms.needs.cores, terms.use_cache),
                  now()};
  for (const CellWheel& earlier : snapshot.index->wheels_of(spec.cell)) {
    order.least_build_number = std::max(order.least_build_number, earlier.wheel->name.build_number() + 1);
  }
  return order;
}

// The end of `bytes` that is new to something of `size`.
std::string_view unseen(std::string_view bytes, std::int64_t offset, std::int64_t size, std::int64_t limit) {
  if (offset > size)
    throw InputError(fmt::format("a part starts at {}, and only {} bytes have come", offset, size));
  if (offset + std::ssize(bytes) > limit) throw InputError("it is over the limit of " + format_size(limit));
  return bytes.substr(std::min(size - offset, std::ssize(bytes)));
}

}  // namespace

std::optional<WorkOrder> next_order(Yard& yard, const Snapshot& snapshot, const ClusterJob& job) {
  for (const JobCell& cell : job.cells) {
    const std::optional<Spec> spec = cell.has_result ? std::nullopt : spec_of(*snapshot.plan, cell);
    if (!spec) continue;
    WorkOrder order = make_work_order(yard, snapshot, *spec, parse_terms(job.terms));
    if (begin_job_cell(yard, job.name, *spec, order.token)) return order;
  }
  return std::nullopt;
}

Attempt with_report(Attempt attempt, const WorkReport& message, const Terms& terms) {
  const AttemptReport& report = message.result.report;
  if (!message.ended_by_server) attempt.take(report);
  attempt.outcome = report.outcome;
  attempt.reason = report.reason;
  const int killed_at_mb =
      message.out_of_memory ? terms.needs.memory_mb / terms.needs.cores : terms.killed_at_mb;
  attempt.workarounds.killed_at_mb = killed_at_mb > 0 ? std::optional(killed_at_mb) : std::nullopt;
  return attempt;
}

Path handover_folder(const Yard& yard, AttemptId attempt) {
  return yard.folder() / "cache/handover" / std::to_string(attempt);
}

std::optional<WorkerSession> WorkerSession::open(Yard& yard, std::string_view token) {
  auto job = job_of_token(yard, token);
  return job ? std::optional(WorkerSession(yard, *std::move(job))) : std::nullopt;
}

void WorkerSession::add_log(std::int64_t offset, std::string_view bytes) const {
  append_log(yard_, attempt(), unseen(bytes, offset, log_size(yard_, attempt()), kLongestLog));
}

void WorkerSession::add_wheel_part(std::int64_t offset, std::string_view bytes) const {
  const Path file = handover_folder(yard_, attempt()) / "wheel";
  if (!fs::exists(file)) write_file(file, "");
  unseen(bytes, offset, static_cast<std::int64_t>(fs::file_size(file)), kLargestWheel);
  std::fstream stream(file, std::ios::binary | std::ios::in | std::ios::out);
  stream.seekp(offset) << bytes;
  stream.close();
  if (!stream) throw Fault(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
}

void WorkerSession::take_report(WorkReport report) const {
  report.ended_by_server = false;
  if (report.result.report.outcome == Outcome::cancelled) throw InputError("a worker cannot cancel a cell");
  if (report.result.report.outcome != Outcome::running)
    return save_job_result(yard_, attempt(), to_message(report));
  const Attempt known = find_attempt(yard_, attempt()).value();
  if (known.progress != report.result.report.progress) {
    save_job_progress(yard_, with_report(known, report, parse_terms(job_.terms)));
  }
}

Path WorkerSession::packed_source(const Plan& plan) const {
  const std::optional<Spec> spec = spec_of(plan, cell());
  if (!spec) throw Fault("the cell's settings have changed, and its attempt is about to be stopped");
  const Source& source = spec->recipe->source;
  if (source.kind != Source::Kind::path) throw InputError("the cell's source is not a folder");

  const Path archive = handover_folder(yard_, attempt()) / "source.tar";
  const TempDir folder(archive.parent_path());
  write_file(folder / "names", join(source_files(source.location), std::string_view("\0", 1)));
  const ProcessExit packed = run_process(
      {.command = {"tar", "--create", "--file", folder / "source.tar", "--directory", source.location,
                   "--null", "--no-recursion", "--files-from", folder / "names"}});
  if (packed.status != 0) throw Fault("the source folder cannot be packed: " + quote(trim(packed.output)));
  fs::rename(folder / "source.tar", archive);
  return archive;
}

bool WorkerSession::may_see(const WheelName& wheel) const {
  Cell own = cell().cell;
  if (wheel.package == own.package) return wheel.version == own.version;
  // Any other package in the cell's own channel may turn out to be a dependency.
  own.package = wheel.package;
  own.version = wheel.version;
  const auto index = load_wheel_index(yard_);
  return index->served(own) != nullptr && index->served(own)->wheel->name == wheel;
}

}  // namespace wheelyard
