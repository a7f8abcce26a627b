// The handlers that the route table names, apart from the API's.
#pragma once

#include "server/http/http.hpp"
#include "server/state/context.hpp"

namespace wheelyard {

// badge.cpp
Response show_badge(const Request& request, Context& context);

// dashboard.cpp
Response show_dashboard(const Request& request, Context& context);
Response send_web_file(const Request& request, Context& context);

// channels.cpp
Response show_channel(const Request& request, Context& context);
Response show_channel_alias(const Request& request, Context& context);  // with `.html`, or without its slash
Response list_projects(const Request& request, Context& context);
Response show_project(const Request& request, Context& context);

// client.cpp
Response show_client(const Request& request, Context& context);
Response send_client(const Request& request, Context& context);

// files.cpp
Response send_file(const Request& request, Context& context);

// monitoring.cpp
Response show_health(const Request& request, Context& context);
Response show_metrics(const Request& request, Context& context);

// guesses.cpp
Reply answer_guess(const Request& request, Context& context);
Response show_guess(const Request& request, Context& context);

}  // namespace wheelyard
