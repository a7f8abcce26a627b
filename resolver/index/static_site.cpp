#include "resolver/index/static_site.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "resolver/index/index_pages.hpp"

namespace wheelyard {

std::map<std::string, std::string> static_pages(const WheelIndex& index) {
  std::map<std::string, std::string> pages;
  std::string anchors;
  for (const Flavour& flavour : list_channels(Plan(), index)) {
    const Channel channel = arrange_channel(flavour, index.cell_wheels());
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
