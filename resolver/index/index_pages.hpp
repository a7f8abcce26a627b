// A channel's pages. `root` is the way from the page to the server's root, such as "../../".
#pragma once

#include "resolver/index/channels.hpp"

namespace wheelyard {

// The forms of the simple repository API.
enum class PageFormat { html, versioned_html, json };

// The best form that an Accept header allows, if any.
std::optional<PageFormat> negotiate(std::string_view accept);
std::string_view content_type(PageFormat format);

std::string file_path(const Wheel& wheel);  // "files/SHA256/FILE"

// A file that is made when it is fetched, and so has no hash.
struct UnbuiltFile {
  std::string name;
  std::string path;  // from the server's root
  Version version;
  std::string caution;  // marks it as yanked, so that only an exact pin takes it
  bool has_metadata = false;
};

// An HTML page around `anchors`, which are markup already.
std::string links_page(std::string_view title, std::string_view anchors);
// Yanked wheels are left out: uv ignores the mark on such a page, and would install them.
std::string find_links_page(const Flavour& flavour, const Channel& channel, std::string_view root,
                            std::span<const UnbuiltFile> unbuilt = {});
std::string project_list_page(const Flavour& flavour, const Channel& channel, PageFormat format);
std::string project_page(const PackageName& package, const Wheels& wheels, PageFormat format,
                         std::string_view root, std::span<const UnbuiltFile> unbuilt = {});

}  // namespace wheelyard
