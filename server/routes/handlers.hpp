// The handlers that the route table names, apart from the API's.
#pragma once

#include "resolver/index/index_pages.hpp"
#include "server/http/conditional.hpp"
#include "server/http/http.hpp"
#include "server/state/context.hpp"

namespace wheelyard {

// any_torch.cpp
Response show_stand_ins(const Request& request, Context& context);
Reply send_stand_in(const Request& request, Context& context);

// badge.cpp
Response show_badge(const Request& request, Context& context);

// dashboard.cpp
Response show_dashboard(const Request& request, Context& context);
Response send_web_file(const Request& request, Context& context);
Response send_manual(const Request& request, Context& context);

// channels.cpp
Response show_channel(const Request& request, Context& context);
Response show_channel_alias(const Request& request, Context& context);  // with `.html`, or without its slash
Response list_projects(const Request& request, Context& context);
Response show_project(const Request& request, Context& context);
// In the form that the request accepts.
Response simple_page(const Request& request, const std::function<RenderedPage(PageFormat)>& render);

// client.cpp
Response show_client(const Request& request, Context& context);
Response send_client(const Request& request, Context& context);

// files.cpp
Response send_file(const Request& request, Context& context);

// monitoring.cpp
Response show_health(const Request& request, Context& context);
Response show_metrics(const Request& request, Context& context);

// promises.cpp
Reply send_promised(const Request& request, Context& context);

// guesses.cpp
Reply answer_guess(const Request& request, Context& context);
Response show_guess(const Request& request, Context& context);

}  // namespace wheelyard
