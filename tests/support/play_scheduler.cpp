// Stands in for a scheduler, through the store's own functions: play_scheduler DATA
// It holds the yard's scheduler lock, and answers each line of JSON with an attempt's id, or 0.
// tests/support/scheduler.py drives it.
#include <iostream>

#include <nlohmann/json.hpp>

#include "base/base64.hpp"
#include "base/file_lock.hpp"
#include "core/documents/attempt_json.hpp"
#include "store/records/attempts.hpp"
#include "store/records/logs.hpp"
#include "store/records/queue.hpp"
#include "store/records/snapshot.hpp"
#include "store/records/wheels.hpp"
#include "tests/support/specs.hpp"

namespace wheelyard {
namespace {

void verify_served_wheel(Yard& yard, const Cell& cell) {
  const auto index = load_wheel_index(yard);
  CellWheel served = *index->served(cell);
  served.take({{{Check::kLoad, Check::Result::passed, "its modules load"}}});
  save_cell_wheel(yard, served);
}

AttemptId play(Yard& yard, const nlohmann::json& command) {
  const std::string verb = command.at("do").get<std::string>();
  if (verb == "enqueue" || verb == "start") {
    const Cell cell = Cell::parse(command.at("cell").get<std::string>()).value();
    if (command.value("queued", true))
      enqueue(yard, {{.cell = cell, .cost = 10, .waiting_on = command.value("waiting_on", "")}});
    if (verb == "enqueue") return 0;
    Attempt attempt = start_attempt(yard, demo_spec(cell));
    attempt.progress = {Stage::compile, 3, 4};
    save_attempt(yard, attempt);
    return attempt.id;
  }

  Attempt attempt = find_attempt(yard, command.at("attempt").get<AttemptId>()).value();
  if (verb == "log") {
    append_log(yard, attempt.id, decode_base64(command.at("base64").get<std::string>()).value());
    return attempt.id;
  }
  attempt.outcome = parse_outcome(verb).value();
  attempt.finished = command.value("finished", attempt.started);
  attempt.reason = command.value("reason", "");
  attempt.costs = decode_costs(command.value("steps", nlohmann::json::array()).dump());
  attempt.toolchain = command.value("toolchain", Environment());
  attempt.workarounds = Workarounds::from_ids(command.value("repairs", Strings()));
  if (command.contains("diagnosis")) attempt.diagnosis = decode_diagnosis(command.at("diagnosis").dump());
  if (command.value("verifies", false)) verify_served_wheel(yard, attempt.cell);
  save_attempt(yard, attempt);
  return attempt.id;
}

}  // namespace
}  // namespace wheelyard

int main(int /*argc*/, char** argv) {
  using namespace wheelyard;
  Yard yard(argv[1]);
  FileLock lock(scheduler_lock_file(yard));
  if (!lock.try_lock()) return 1;
  std::cout << 0 << std::endl;
  for (std::string line; std::getline(std::cin, line);)
    std::cout << play(yard, nlohmann::json::parse(line)) << std::endl;
}
