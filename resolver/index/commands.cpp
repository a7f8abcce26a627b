#include "resolver/index/commands.hpp"

#include <set>

#include <fmt/core.h>

#include "resolver/index/channels.hpp"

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

// A fork's dependencies are in its flavour's channel.
std::set<std::string> pages_of(const std::vector<Cell>& cells) {
  std::set<std::string> pages;
  for (const Cell& cell : cells)
    pages.insert({"whl/torch-" + ChannelName::of(cell).str(), "whl/torch-" + cell.flavour.str()});
  return pages;
}

std::string find_links(Installer installer, std::string_view url, const Strings& packages,
                       const std::set<std::string>& pages) {
  std::string command =
      fmt::format("{} install --only-binary {}", installer == Installer::pip ? "pip" : "uv pip",
                  join(packages, installer == Installer::pip ? "," : " --only-binary "));
  for (const std::string& page : pages)
    command += " -f " + shell_word(fmt::format("{}/{}/", without_final_slash(url), page));
  return command + (installer == Installer::pip ? trust_option(url) : "");
}

}  // namespace

std::string install_command(Installer installer, std::string_view url, const Cell& cell) {
  return install_command(installer, url, {cell}, {});
}

std::string install_command(Installer installer, std::string_view url, const std::vector<Cell>& cells,
                            const Strings& others) {
  Strings packages, words;
  for (const Cell& cell : cells) {
    packages.push_back(cell.package.str());
    words.push_back(shell_word(cell.package.str() + "==" + cell.version.str()));
  }
  for (const std::string& other : others) words.push_back(shell_word(other));
  return find_links(installer, url, packages, pages_of(cells)) + " " + join(words, " ");
}

std::string requirements_lines(std::string_view url, const Cell& cell) {
  std::string lines;
  for (const std::string& page : pages_of({cell}))
    lines += fmt::format("--find-links {}/{}/\n", without_final_slash(url), page);
  if (const std::string trust = trust_option(url); !trust.empty()) lines += trust.substr(1) + "\n";
  return fmt::format("{0}--only-binary {1}\n{1}=={2}", lines, cell.package.str(), cell.version.str());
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
                     without_final_slash(url), ChannelName::of(cell).str(), cell.package.str(),
                     cell.version.str());
}

std::string client_install_command(Installer installer, std::string_view url) {
  return find_links(installer, url, {"wheelyard"}, {"client"}) + " --no-index wheelyard";
}

std::string client_use_command(std::string_view url) {
  return "python -m wheelyard use " + shell_word(without_final_slash(url));
}

}  // namespace wheelyard
