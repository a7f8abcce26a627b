#include "server/routing/installers.hpp"

#include <algorithm>
#include <string_view>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "resolver/index/promises.hpp"

namespace wheelyard {
namespace {

using namespace std::string_view_literals;

constexpr std::int64_t kLargestFiller = 1 << 20;
// Proxies keep a response's head in a buffer of 4 KB.
constexpr size_t kLongestPhrase = 1000;
// The header of a stored member called "wait", of 2 MiB.
constexpr std::string_view kZipStart =
    "PK\3\4\x14\0\0\0\0\0\0\0\x21\0\0\0\0\0\0\0\x20\0\0\0\x20\0\4\0\0\0wait"sv;

}  // namespace

// pip reads a redirect's body before it follows. uv does not, but it asks again for a download that was cut.
std::optional<Filler> installer_filler(const Request& request, std::chrono::seconds longest) {
  const auto installer = read_installer(request.header("user-agent"));
  if (!installer) return std::nullopt;
  Filler filler{.size = std::min<std::int64_t>(kLargestFiller, longest.count() + 4096),
                .is_cut = installer == Installer::uv};
  if (filler.is_cut) {
    filler.start = {200,
                    {{"Cache-Control", "no-store"}},
                    std::string(request.path.ends_with(".metadata") ? "" : kZipStart)};
  } else {
    filler.start = redirect(302, "./" + request.path.substr(request.path.rfind('/') + 1));
  }
  filler.start.headers.emplace_back("X-Accel-Buffering", "no");
  return filler;
}

// pip prints the status line of an error, and uv prints a problem's body. Both would repeat a 429 in silence.
std::function<Response(const Refusal&)> installer_refusal(const Request& request) {
  return [installer = read_installer(request.header("user-agent"))](const Refusal& refusal) {
    const std::string& text = refusal.reason;
    if (installer == Installer::uv) {
      return make_response(404, "application/problem+json",
                           dump({{"title", "wheelyard"}, {"status", 404}, {"detail", trim(text)}}));
    }
    Response response = text_response(404, text);
    const std::string_view gist = trim(std::string_view(text).substr(0, text.find("\nEvidence:")));
    if (installer)
      response.phrase =
          replace_all(gist.substr(0, gist.find("\nThe log ends:")), "\n", ". ").substr(0, kLongestPhrase);
    return response;
  };
}

}  // namespace wheelyard
