#include <cmath>

#include <nlohmann/json.hpp>

#include "core/documents/views.hpp"
#include "core/state/estimate.hpp"
#include "resolver/index/commands.hpp"
#include "server/api/handlers.hpp"
#include "server/api/paging.hpp"
#include "server/routing/errors.hpp"
#include "store/records/checks.hpp"
#include "store/records/logs.hpp"

namespace wheelyard::api {

Cell parse_cell(std::string_view id) {
  if (auto cell = Cell::parse(id)) return *std::move(cell);
  throw InputError(quote(id) + " is not a cell", "write it as NAME/VERSION/FLAVOUR/PYTHON/ARCH");
}

std::string captured_cell(const Request& request) {
  const auto& part = request.captures;
  return join(
      {part.at("package"), part.at("version"), part.at("flavour"), part.at("python"), part.at("arch")}, "/");
}

Json installer_view(const CellStatus& status, const Snapshot& snapshot) {
  const std::optional<Estimate> wait = estimate_wait(status, snapshot, now());
  Json view = cell_view(status);
  view["seconds_left"] = wait ? Json(std::lround(wait->seconds)) : Json();
  view["seconds_left_basis"] = wait ? Json(wait->basis()) : Json();
  view["installs"] = usable_requirement(status.cell, *snapshot.plan);
  return view;
}

Response cell_response(Yard& yard, const CellStatus& status, const Snapshot& snapshot) {
  constexpr int kLastLines = 20;
  Json view = installer_view(status, snapshot);
  view["checks"] =
      checks_view(status.cell_wheel ? load_checks(yard, *status.cell_wheel) : std::vector<Check>());
  if (status.work == WorkState::failed && status.failed_attempt() != nullptr)
    view["last_lines"] = last_log_lines(yard, status.attempt->id, kLastLines);
  return json_response(200, dump(view));
}

Response list_cells(const Request& request, Context& context) {
  Page page(request, "cells");
  const CellPage part{Selection(request.parameters("select")), read_cursor(request, Cell::parse),
                      static_cast<size_t>(page.wanted())};
  for (const CellStatus& status : context.snapshot().statuses(part)) {
    page.add(cell_view(status), status.cell.str());
  }
  return std::move(page).response();
}

Response show_cell(const Request& request, Context& context) {
  const std::string id = captured_cell(request);
  const auto cell = Cell::parse(id);
  if (!cell) {
    return error_response(
        request, 404,
        quote(id) + " is not a cell; write one as in causal-conv1d/1.7.0/2.6.0+cu124/cp312/x86_64");
  }
  const Snapshot snapshot = context.snapshot();
  const CellStatus status = snapshot.status(*cell);
  if (!snapshot.knows(status))
    return refusal_response(request, std::get<Refusal>(snapshot.plan->spec_for(*cell)));
  return cell_response(context.yard, status, snapshot);
}

}  // namespace wheelyard::api
