#include "resolver/index/commands.hpp"

#include <fmt/core.h>

namespace wheelyard {
namespace {

std::string_view without_final_slash(std::string_view url) {
  return url.substr(0, url.size() - (url.ends_with('/') ? 1 : 0));
}

// pip ignores a plain-http page, unless it is on loopback or its host is declared trusted.
std::string trust_option(std::string_view url) {
  constexpr std::string_view kPlain = "http://";
  if (!url.starts_with(kPlain)) return {};
  const std::string_view authority = split(url.substr(kPlain.size()), '/').front();
  const std::string host = lower(split(authority, ':').front());
  const bool loopback = host == "localhost" || authority.starts_with("[::1]") ||
                        (host.starts_with("127.") && parse_count(replace_all(host, ".", "")));
  return loopback ? "" : " --trusted-host " + shell_word(authority);
}

std::string find_links(Installer installer, std::string_view url, std::string_view package,
                       std::string_view page) {
  return fmt::format("{} install --only-binary {} -f {}{}", installer == Installer::pip ? "pip" : "uv pip",
                     package, shell_word(fmt::format("{}/{}/", without_final_slash(url), page)),
                     installer == Installer::pip ? trust_option(url) : "");
}

}  // namespace

std::string install_command(Installer installer, std::string_view url, const Cell& cell) {
  return fmt::format("{} {}",
                     find_links(installer, url, cell.package.str(), "whl/torch-" + cell.flavour.str()),
                     shell_word(cell.package.str() + "==" + cell.version.str()));
}

std::string requirements_lines(std::string_view url, const Cell& cell) {
  const std::string trust = trust_option(url);
  return fmt::format("--find-links {0}/whl/torch-{1}/\n{2}--only-binary {3}\n{3}=={4}",
                     without_final_slash(url), cell.flavour.str(),
                     trust.empty() ? "" : trust.substr(1) + "\n", cell.package.str(), cell.version.str());
}

std::string pyproject_tables(std::string_view url, const Cell& cell) {
  return fmt::format(R"([project]
dependencies = ["{2}=={3}"]

[tool.uv]
no-build-package = ["{2}"]

[tool.uv.sources]
{2} = {{ index = "wheelyard" }}

[[tool.uv.index]]
name = "wheelyard"
url = "{0}/whl/torch-{1}/simple/"
explicit = true)",
                     without_final_slash(url), cell.flavour.str(), cell.package.str(), cell.version.str());
}

std::string client_install_command(Installer installer, std::string_view url) {
  return find_links(installer, url, "wheelyard", "client") + " --no-index wheelyard";
}

std::string client_use_command(std::string_view url) {
  return "python -m wheelyard use " + shell_word(without_final_slash(url));
}

}  // namespace wheelyard
