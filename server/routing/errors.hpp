#pragma once

#include "core/plan/plan.hpp"
#include "server/http/http.hpp"

namespace wheelyard {

// Under /api/ it is {"error": SENTENCE}, elsewhere plain text.
Response error_response(const Request& request, int status, std::string_view sentence);
// 404, 409 or 429, by its kind.
Response refusal_response(const Request& request, const Refusal& refusal);

}  // namespace wheelyard
