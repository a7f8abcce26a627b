// The yard as a whole: its packages, wheels and misses.
#include <nlohmann/json.hpp>

#include "builder/schedule/requests.hpp"
#include "core/assets.hpp"
#include "core/views.hpp"
#include "resolver/channels.hpp"
#include "server/api/handlers.hpp"
#include "server/api/paging.hpp"
#include "store/wheels.hpp"

namespace wheelyard::api {

std::map<PackageName, std::set<Version>> known_versions(const Plan& plan, const Shelf& shelf) {
  std::map<PackageName, std::set<Version>> versions;
  for (const Package& package : plan.matrix().packages) {
    std::set<Version>& known = versions[package.name];
    known.insert(package.versions.begin(), package.versions.end());
    const auto pin = plan.pins().find(latest_pin(package.name));
    if (pin == plan.pins().end()) continue;
    if (const auto latest = Version::parse(pin->second)) known.insert(*latest);
  }
  for (const Fit& fit : shelf.fits()) versions[fit.cell.package].insert(fit.cell.version);
  return versions;
}

Response describe_yard(const Request&, Context& context) {
  const auto plan = context.plan.current();
  const auto shelf = load_shelf(context.yard);
  const Matrix& matrix = plan->matrix();

  Strings flavours;
  for (const Flavour& flavour : list_channels(*plan, *shelf)) flavours.push_back(flavour.str());
  std::set<PackageName> named;
  for (const Package& package : matrix.packages) named.insert(package.name);
  Json packages = Json::array();
  for (const auto& [name, versions] : known_versions(*plan, *shelf)) {
    packages.push_back({{"name", name.str()},
                        {"versions", spellings(versions)},
                        {"on_demand", matrix.on_demand && named.contains(name)}});
  }
  return json_response(200, dump({{"version", program_version()},
                                  {"on_demand", matrix.on_demand},
                                  {"scheduling", is_scheduled(context.yard)},
                                  {"matrix_error", text_view(context.plan.error())},
                                  {"flavours", flavours},
                                  {"packages", std::move(packages)}}));
}

Response list_wheels(const Request& request, Context& context) {
  Page page(request, "wheels");
  const Selection selection(request.parameters("select"));
  const WheelId before = read_cursor(request, parse_count).value_or(INT64_MAX);
  const auto shelf = load_shelf(context.yard);

  std::map<WheelId, std::vector<const Fit*>, std::greater<>> wheels;
  for (const Fit& fit : shelf->fits()) {
    if (fit.wheel->id < before) wheels[fit.wheel->id].push_back(&fit);
  }
  for (const auto& [id, fits] : wheels) {
    if (std::ranges::none_of(fits, [&](const Fit* fit) { return selection.selects(fit->cell); })) continue;
    Json view = wheel_view(*fits.front()->wheel);
    for (const Fit* fit : fits) view["fits"].push_back(fit_view(*fit));
    if (!page.add(view, std::to_string(id))) break;
  }
  return std::move(page).response();
}

Response list_misses(const Request& request, Context& context) {
  Page page(request, "misses");
  const std::int64_t skipped = read_cursor(request, parse_count).value_or(0);
  context.demand.flush();
  std::int64_t seen = 0;
  for (const Miss& miss : wheelyard::list_misses(context.yard)) {
    if (++seen <= skipped) continue;
    const Json view = {{"wanted", miss.wanted},
                       {"reason", miss.reason},
                       {"count", miss.count},
                       {"last_seen", format_time(miss.last_seen)}};
    if (!page.add(view, std::to_string(seen))) break;
  }
  return std::move(page).response();
}

}  // namespace wheelyard::api
