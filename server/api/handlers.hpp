// The handlers of /api/v1/. data/openapi.json is their contract.
#pragma once

#include <set>

#include "base/json.hpp"
#include "core/state/status.hpp"
#include "server/state/context.hpp"

namespace wheelyard::api {

// yard.cpp
Response describe_yard(const Request& request, Context& context);
Response list_wheels(const Request& request, Context& context);
Response list_misses(const Request& request, Context& context);

// queue.cpp
Response list_queue(const Request& request, Context& context);

// matrix.cpp
Response show_revision(const Request& request, Context& context);
Response show_matrix(const Request& request, Context& context);
Response show_catalogue(const Request& request, Context& context);

// install.cpp
Response show_install(const Request& request, Context& context);

// pasted.cpp
Response identify(const Request& request, Context& context);
Response diagnose(const Request& request, Context& context);

// demand.cpp
Response show_demand(const Request& request, Context& context);

// cells.cpp
Response list_cells(const Request& request, Context& context);
Response show_cell(const Request& request, Context& context);
// With what somebody who installs it wants to know, which a list leaves out.
Json installer_view(const CellStatus& status, const Snapshot& snapshot);
Response cell_response(Yard& yard, const CellStatus& status, const Snapshot& snapshot);
// Throws InputError.
Cell parse_cell(std::string_view id);
// The id that a route under /api/v1/cells/ spells.
std::string captured_cell(const Request& request);

// gpus.cpp
Response list_gpu_checks(const Request& request, Context& context);
Response post_gpu_report(const Request& request, Context& context);

// attempts.cpp
Response list_attempts(const Request& request, Context& context);
Response show_attempt(const Request& request, Context& context);
Response show_log(const Request& request, Context& context);
Response download_log(const Request& request, Context& context);

// requests.cpp
Response post_request(const Request& request, Context& context);
// The 415 for a body that is not declared as JSON. Another site's page can send a form or plain text
// without asking first, but not that type.
std::optional<Response> require_json(const Request& request);

// additions.cpp
Response list_additions(const Request& request, Context& context);
Response post_approve(const Request& request, Context& context);
Response post_decline(const Request& request, Context& context);

// actions.cpp
Response show_caller(const Request& request, Context& context);
Response post_retry(const Request& request, Context& context);
Response post_cancel(const Request& request, Context& context);
Response post_move_up(const Request& request, Context& context);
Response post_yank(const Request& request, Context& context);
Response post_unyank(const Request& request, Context& context);

}  // namespace wheelyard::api
