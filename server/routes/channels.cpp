#include <algorithm>

#include <fmt/core.h>

#include "base/escape.hpp"
#include "resolver/index/index_pages.hpp"
#include "server/routes/handlers.hpp"
#include "server/state/pages.hpp"

namespace wheelyard {
namespace {

using ChannelHandler = std::function<Response(Edition&, const ChannelName&)>;

// `name` is "torch-FLAVOUR" or "torch-FLAVOUR~FORK".
Response with_channel(std::string_view name, Context& context, const ChannelHandler& handler) {
  constexpr std::string_view kPrefix = "torch-";
  const bool prefixed = lower(name).starts_with(kPrefix);
  if (prefixed) name.remove_prefix(kPrefix.size());
  const auto edition = context.pages->current();
  const Channels& channels = edition->channels();
  const auto flavour = Flavour::parse(name.substr(0, name.find('~')));
  const auto found = flavour ? channels.find(*flavour) : channels.end();
  if (found == channels.end()) return repeatable(text_response(404, explain_unknown_channel(name, channels)));
  if (!prefixed) return text_response(404, fmt::format("that channel is at /whl/torch-{}/", found->str()));
  const size_t tilde = name.find('~');
  const ChannelName channel{*found,
                            std::string(tilde == std::string_view::npos ? "" : name.substr(tilde + 1))};
  if (tilde != std::string_view::npos && !edition->has_fork(channel.fork))
    return text_response(404,
                         fmt::format("this yard has no fork {}; `wheelyard status` lists each, after a +",
                                     quote(channel.fork)));
  return repeatable(handler(*edition, channel));
}

Response find_links(const Request& request, std::string_view name, Context& context) {
  return with_channel(name, context, [&](Edition& edition, const ChannelName& channel) {
    const std::string root = request.root();
    const RenderedPage& page = edition.page(root + channel.str(), [&] {
      return find_links_page(channel.flavour, edition.arrange(channel, edition.index().cell_wheels()), root);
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
  const auto list = [&](Edition& edition, const ChannelName& channel) {
    return simple_page(request, edition, channel.str(), [&](PageFormat format) {
      return project_list_page(channel.flavour, edition.arrange(channel, edition.index().cell_wheels()),
                               format);
    });
  };
  return with_channel(request.captures.at("channel"), context, list);
}

// A project without files is a 404, since an empty page would hide every other index's files from uv.
Response show_project(const Request& request, Context& context) {
  const auto show = [&](Edition& edition, const ChannelName& channel) {
    const std::string& typed = request.captures.at("project");
    const auto package = PackageName::parse(typed);
    const auto cell_wheels = package ? edition.index().wheels_of(*package) : std::span<const CellWheel>();
    const Channel projects = edition.arrange(channel, cell_wheels);
    if (projects.empty()) {
      return text_response(
          404, fmt::format("the channel for torch {} has no wheel of {}", channel.str(), quote(typed)));
    }
    return simple_page(request, edition, channel.str() + "/" + package->str(), [&](PageFormat format) {
      return project_page(*package, projects.begin()->second, format, request.root());
    });
  };
  return with_channel(request.captures.at("channel"), context, show);
}

}  // namespace wheelyard
