// What an operator may do to cells and wheels.
#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "core/documents/views.hpp"
#include "server/api/handlers.hpp"
#include "server/routing/errors.hpp"
#include "service/cell_actions.hpp"
#include "service/yank.hpp"
#include "store/records/wheels.hpp"

namespace wheelyard::api {
namespace {

constexpr size_t kLongestReason = 500;

Response act_on_cell(const Request& request, Context& context, decltype(retry_cell) action) {
  if (auto refusal = require_json(request)) return *std::move(refusal);
  const Cell cell = parse_cell(captured_cell(request));
  const auto refusal = action(context.yard, context.snapshot(), cell, request.caller.actor());
  if (refusal) return refusal_response(request, *refusal);
  const Snapshot after = context.snapshot();
  return cell_response(context.yard, after.status(cell), after);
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
  const auto index = load_wheel_index(context.yard);
  const auto cell_wheels = name ? index->wheels_of(name->package) : std::span<const CellWheel>();
  const auto cell_wheel =
      std::ranges::find_if(cell_wheels, [&](const CellWheel& each) { return each.wheel->name == *name; });
  if (cell_wheel == cell_wheels.end())
    return error_response(request, 404,
                          "there is no wheel " + quote(filename) + "; /api/v1/wheels lists them");

  Wheel wheel = *cell_wheel->wheel;
  yank_wheel(context.yard, wheel, reason, request.caller.actor());
  wheel.yanked = reason;
  return json_response(200, dump(wheel_view(wheel)));
}

}  // namespace

Response show_caller(const Request& request, Context&) {
  const Caller& caller = request.caller;
  return json_response(
      200, dump({{"token", text_view(caller.token)}, {"scope", to_string(caller.scope.value())}}));
}

Response post_retry(const Request& request, Context& context) {
  return act_on_cell(request, context, retry_cell);
}

Response post_cancel(const Request& request, Context& context) {
  return act_on_cell(request, context, cancel_cell);
}

Response post_move_up(const Request& request, Context& context) {
  return act_on_cell(request, context, move_cell_up);
}

Response post_yank(const Request& request, Context& context) {
  return set_yank(request, context, true);
}

Response post_unyank(const Request& request, Context& context) {
  return set_yank(request, context, false);
}

}  // namespace wheelyard::api
