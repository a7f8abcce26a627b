// The JSON that `--json` and the API share. data/openapi.json describes each of these. A value that is
// absent is null, and times are in UTC, as "2026-12-25T12:00:00Z".
#pragma once

#include "base/json.hpp"
#include "core/state/status.hpp"

namespace wheelyard {

Json cell_view(const CellStatus& status);
Json wheel_view(const Wheel& wheel);
Json cell_wheel_view(const CellWheel& cell_wheel);  // without its wheel
Json checks_view(const std::vector<Check>& checks);
// The reverse, for an export's manifest and a pod's report. Throws InputError or Json::exception.
std::vector<Check> read_checks_view(const Json& views);
Json diagnosis_view(const Diagnosis& diagnosis);
Json attempt_view(const Attempt& attempt);

// Null for an empty text.
Json text_view(const std::string& text);

}  // namespace wheelyard
