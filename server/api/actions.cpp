// What an operator may do to cells and wheels. Each goes into the log of administrative acts.
#include <algorithm>

#include <nlohmann/json.hpp>

#include "builder/schedule/backlog.hpp"
#include "builder/schedule/requests.hpp"
#include "core/error.hpp"
#include "core/views.hpp"
#include "server/api/handlers.hpp"
#include "server/holds.hpp"
#include "store/audit.hpp"
#include "store/queue.hpp"
#include "store/wheels.hpp"

namespace wheelyard::api {
namespace {

constexpr size_t kLongestReason = 500;

// Changes a cell that the matrix would build. Returns why it cannot, as the end of a sentence, or nothing.
using CellAction = std::string (*)(Yard&, const CellStatus&);

Response act_on_cell(const Request& request, Context& context, std::string_view name, CellAction action) {
  if (auto refusal = require_json(request)) return *std::move(refusal);
  const Cell cell = parse_cell(captured_cell(request));
  const auto plan = context.plan.current();
  const auto observe = [&] {
    const auto work = observe_work(context.yard);
    return cell_status(cell, *plan, *load_shelf(context.yard), *work);
  };
  const CellStatus status = observe();
  if (!status.spec) return error_response(request, 404, std::get<Refusal>(plan->spec_for(cell)).reason);
  if (const std::string obstacle = action(context.yard, status); !obstacle.empty())
    return error_response(request, 409, status.cell.str() + " " + obstacle);
  record_act(context.yard, request.caller.actor(), name, status.cell.str());
  return cell_response(context.yard, observe());
}

std::string read_reason(std::string_view text) {
  const Json body = Json::parse(trim(text).empty() ? "{}" : text, nullptr, /*allow_exceptions=*/false);
  if (!body.is_object() || body.size() > body.count("reason") || !body.value("reason", Json("")).is_string())
    throw InputError("the body is not a yank's", R"(send {} or {"reason": "why"})");
  std::string reason(trim(body.value("reason", "")));
  if (reason.size() > kLongestReason)
    throw InputError("the reason is too long", "keep it within " + std::to_string(kLongestReason) + " bytes");
  return reason;
}

Response set_yank(const Request& request, Context& context, bool yanked) {
  if (auto refusal = require_json(request)) return *std::move(refusal);
  const auto reason = yanked ? std::optional(read_reason(request.body)) : std::nullopt;
  const std::string& filename = request.captures.at("filename");
  const auto name = WheelName::parse(filename);
  const auto shelf = load_shelf(context.yard);
  const auto fits = name ? shelf->fits_of(name->package) : std::span<const Fit>();
  const auto fit = std::ranges::find_if(fits, [&](const Fit& each) { return each.wheel->name == *name; });
  if (fit == fits.end())
    return error_response(request, 404,
                          "there is no wheel " + quote(filename) + "; /api/v1/wheels lists them");

  Wheel wheel = *fit->wheel;
  if (wheel.yanked != reason) {
    wheel.yanked = reason;
    set_yanked(context.yard, wheel.id, reason);
    record_act(context.yard, request.caller.actor(), yanked ? "yank" : "unyank", wheel.name.str());
  }
  return json_response(200, dump(wheel_view(wheel)));
}

}  // namespace

Response show_caller(const Request& request, Context&) {
  const Caller& caller = request.caller;
  return json_response(
      200, dump({{"token", text_view(caller.token)}, {"scope", to_string(caller.scope.value())}}));
}

Response retry_cell(const Request& request, Context& context) {
  return act_on_cell(request, context, "retry", [](Yard& yard, const CellStatus& status) -> std::string {
    if (is_under_way(status)) return "is in the queue already";
    if (status.green()) return "has a current, verified wheel; yank that to have it built anew";
    queue_backlog(yard, {status}, Priority::command, Retry::all);
    return {};
  });
}

Response cancel_cell(const Request& request, Context& context) {
  return act_on_cell(request, context, "cancel", [](Yard& yard, const CellStatus& status) -> std::string {
    return cancel(yard, *status.spec) ? "" : "is neither queued nor being built";
  });
}

Response move_cell_up(const Request& request, Context& context) {
  return act_on_cell(request, context, "move-up", [](Yard& yard, const CellStatus& status) -> std::string {
    if (status.work != WorkState::queued) return "does not wait in the queue";
    enqueue(yard, {queue_entry(*status.spec, Priority::operator_choice)});
    return {};
  });
}

Response yank_wheel(const Request& request, Context& context) {
  return set_yank(request, context, true);
}

Response unyank_wheel(const Request& request, Context& context) {
  return set_yank(request, context, false);
}

}  // namespace wheelyard::api
