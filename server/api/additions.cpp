// /api/v1/additions: what requests have asked for beyond the matrix, and an admin's answer.
#include "store/records/additions.hpp"

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "server/api/handlers.hpp"
#include "server/routing/errors.hpp"

namespace wheelyard::api {
namespace {

Json addition_view(const Addition& addition) {
  return {{"id", addition.id},
          {"spec", addition.spec},
          {"state", to_string(addition.state)},
          {"wanted", addition.wanted},
          {"count", addition.count},
          {"last_asked", format_time(addition.last_asked)}};
}

Response decide(const Request& request, Context& context, bool approves) {
  if (auto refusal = require_json(request)) return *std::move(refusal);
  const std::string& id = request.captures.at("id");
  const auto addition =
      decide_addition(context.yard, parse_count(id).value_or(0), approves, request.caller.actor());
  if (!addition)
    return error_response(request, 404,
                          "there is no addition " + quote(id) + "; /api/v1/additions lists them");
  return json_response(200, dump(addition_view(*addition)));
}

}  // namespace

Response list_additions(const Request& /*request*/, Context& context) {
  Json additions = Json::array();
  for (const Addition& addition : wheelyard::list_additions(context.yard))
    additions.push_back(addition_view(addition));
  return json_response(200, dump({{"additions", std::move(additions)}}));
}

Response post_approve(const Request& request, Context& context) {
  return decide(request, context, true);
}

Response post_decline(const Request& request, Context& context) {
  return decide(request, context, false);
}

}  // namespace wheelyard::api
