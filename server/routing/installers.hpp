// How pip and uv are kept waiting, and how each is made to print a reason.
#pragma once

#include <chrono>
#include <optional>

#include "core/plan/plan.hpp"
#include "server/http/http.hpp"

namespace wheelyard {

// For a download of this request's file, which is a zip archive or text. None for other clients.
std::optional<Filler> installer_filler(const Request& request, std::chrono::seconds longest);

// Gives the response for a text whose first line is the reason. It keeps nothing of the request.
std::function<Response(const Refusal&)> installer_refusal(const Request& request);

}  // namespace wheelyard
