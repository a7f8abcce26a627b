#include "resolver/static_site.hpp"

#include <fmt/core.h>

#include "resolver/escape.hpp"
#include "resolver/index_pages.hpp"

namespace wheelyard {

std::map<std::string, std::string> static_pages(const Shelf& shelf) {
  std::map<std::string, std::string> pages;
  std::string anchors;
  for (const Flavour& flavour : list_channels(Plan(), shelf)) {
    const Channel channel = arrange_channel(flavour, shelf.fits());
    const std::string name = "torch-" + flavour.str();
    const std::string folder = "whl/" + name;
    pages[folder + ".html"] = find_links_page(flavour, channel, "../");
    pages[folder + "/index.html"] = find_links_page(flavour, channel, "../../");
    pages[folder + "/simple/index.html"] = project_list_page(flavour, channel, PageFormat::html);
    for (const auto& [package, wheels] : channel) {
      pages[fmt::format("{}/simple/{}/index.html", folder, package.str())] =
          project_page(package, wheels, PageFormat::html, "../../../../");
    }
    anchors += fmt::format("<a href=\"whl/{}.html\">{}</a><br>\n", percent_encode(name), escape_html(name));
  }
  pages["index.html"] = links_page("Channels", anchors);
  pages[".nojekyll"] = "";  // GitHub Pages would otherwise run the site through Jekyll
  return pages;
}

}  // namespace wheelyard
