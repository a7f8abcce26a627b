// Serves web/ and docs/, which are compiled into the program.
#include "base/assets.hpp"
#include "server/http/conditional.hpp"
#include "server/manual/manual.hpp"
#include "server/routes/handlers.hpp"
#include "server/routing/errors.hpp"

namespace wheelyard {
namespace {

// Only the yard's own files run, and no string can become markup.
constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

Response send(const Request& request, std::string_view content, std::string_view type) {
  Response response = page_response(request, RenderedPage(std::string(content)), type);
  response.headers.emplace_back("Content-Security-Policy", kPolicy);
  return response;
}

}  // namespace

Response show_dashboard(const Request& request, Context&) {
  return send(request, assets().at("web/index.html"), "text/html; charset=utf-8");
}

Response send_web_file(const Request& request, Context&) {
  static const std::map<std::string, std::string_view> types{{".js", "text/javascript; charset=utf-8"},
                                                             {".css", "text/css; charset=utf-8"},
                                                             {".svg", "image/svg+xml"}};
  const std::string name = "web/" + request.captures.at("file");
  const auto asset = assets().find(name);
  const auto type = types.find(Path(name).extension().string());
  if (asset == assets().end() || type == types.end())
    return error_response(request, 404, "the dashboard has no file " + quote(name) + "; reload the page");
  return send(request, asset->second, type->second);
}

Response send_manual(const Request& request, Context&) {
  const auto file = request.captures.find("file");
  const std::string name = file == request.captures.end() ? "" : file->second;
  if (const auto picture = assets().find("docs/" + name); picture != assets().end() && name.ends_with(".png"))
    return send(request, picture->second, "image/png");
  if (const auto page = manual_page(name)) return send(request, *page, "text/html; charset=utf-8");
  return error_response(request, 404, "the manual has no page " + quote(name) + "; /manual/ lists its pages");
}

}  // namespace wheelyard
