#include <algorithm>

#include <fmt/core.h>

#include "base/escape.hpp"
#include "resolver/index/index_pages.hpp"
#include "server/routes/handlers.hpp"
#include "server/state/pages.hpp"

namespace wheelyard {
namespace {

using ChannelHandler = std::function<Response(Edition&, const Flavour&)>;

// `name` is "torch-FLAVOUR".
Response with_channel(std::string_view name, Context& context, const ChannelHandler& handler) {
  constexpr std::string_view kPrefix = "torch-";
  const bool prefixed = lower(name).starts_with(kPrefix);
  if (prefixed) name.remove_prefix(kPrefix.size());
  const auto edition = context.pages->current();
  const Channels& channels = edition->channels();
  const auto flavour = Flavour::parse(name);
  const auto found = flavour ? channels.find(*flavour) : channels.end();
  if (found == channels.end()) return repeatable(text_response(404, explain_unknown_channel(name, channels)));
  if (!prefixed) return text_response(404, fmt::format("that channel is at /whl/torch-{}/", found->str()));
  return repeatable(handler(*edition, *found));
}

Response find_links(const Request& request, std::string_view name, Context& context) {
  return with_channel(name, context, [&](Edition& edition, const Flavour& flavour) {
    const std::string root = request.root();
    const RenderedPage& page = edition.page(root + flavour.str(), [&] {
      return find_links_page(flavour, arrange_channel(flavour, edition.index().cell_wheels()), root);
    });
    return page_response(request, page, content_type(PageFormat::html));
  });
}

Response simple_page(const Request& request, Edition& edition, const std::string& name,
                     const std::function<std::string(PageFormat)>& render) {
  const auto format = negotiate(request.header("accept"));
  if (!format) {
    return text_response(406,
                         "this page comes as text/html, application/vnd.pypi.simple.v1+html or "
                         "application/vnd.pypi.simple.v1+json; accept one of them");
  }
  const RenderedPage& page =
      edition.page(name + (format == PageFormat::json ? " json" : " html"), [&] { return render(*format); });
  Response response = page_response(request, page, content_type(*format));
  response.headers.emplace_back("Vary", "Accept");
  return response;
}

}  // namespace

Response show_channel(const Request& request, Context& context) {
  return find_links(request, request.captures.at("channel"), context);
}

Response show_channel_alias(const Request& request, Context& context) {
  constexpr std::string_view kSuffix = ".html";
  const std::string& name = request.captures.at("channel");
  if (!name.ends_with(kSuffix)) return redirect(301, "./" + percent_encode(name) + "/");
  return find_links(request, name.substr(0, name.size() - kSuffix.size()), context);
}

Response list_projects(const Request& request, Context& context) {
  const auto list = [&](Edition& edition, const Flavour& flavour) {
    return simple_page(request, edition, flavour.str(), [&](PageFormat format) {
      return project_list_page(flavour, arrange_channel(flavour, edition.index().cell_wheels()), format);
    });
  };
  return with_channel(request.captures.at("channel"), context, list);
}

// A project without files is a 404, since an empty page would hide every other index's files from uv.
Response show_project(const Request& request, Context& context) {
  const auto show = [&](Edition& edition, const Flavour& flavour) {
    const std::string& typed = request.captures.at("project");
    const auto package = PackageName::parse(typed);
    const auto cell_wheels = package ? edition.index().wheels_of(*package) : std::span<const CellWheel>();
    if (std::ranges::none_of(
            cell_wheels, [&](const CellWheel& cell_wheel) { return cell_wheel.cell.flavour == flavour; })) {
      return text_response(
          404, fmt::format("the channel for torch {} has no wheel of {}", flavour.str(), quote(typed)));
    }
    return simple_page(request, edition, flavour.str() + "/" + package->str(), [&](PageFormat format) {
      return project_page(*package, arrange_channel(flavour, cell_wheels).at(*package), format,
                          request.root());
    });
  };
  return with_channel(request.captures.at("channel"), context, show);
}

}  // namespace wheelyard
