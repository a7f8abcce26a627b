#include "builder/sandbox/docker_api.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/http_client.hpp"
#include "base/text.hpp"
#include "core/pep/version.hpp"

namespace wheelyard {
namespace {

constexpr std::string_view kNewestApi = "1.47";
constexpr std::string_view kUnix = "unix://";
constexpr std::chrono::seconds kCallPatience(300);
constexpr std::chrono::seconds kPatienceOfAStop(10);

// `call.url` is only the path.
HttpAnswer ask_daemon(const std::string& socket, HttpCall call) {
  const std::string path = std::exchange(call.url, "http://docker" + call.url);
  call.headers = {"Content-Type: application/json"};
  call.unix_socket = socket;
  call.proxy = "";
  try {
    return send_http(call);
  } catch (const NoAnswer& cause) {
    throw Fault(fmt::format("Docker did not answer {} at {}: {}", path, socket, cause.what()),
                "check that its daemon runs: sudo systemctl start docker");
  }
}

DockerApi::Answer checked(const HttpAnswer& answer, const std::string& path, long tolerated) {
  if (answer.status < 400 || answer.status == tolerated) return {answer.status, answer.body};
  throw Fault(
      fmt::format("Docker answered {} to {}: {}", answer.status, path, trim(answer.body)),
      contains(answer.body, "catatonit") ? "install catatonit, which Podman needs to end a step's processes"
      : answer.header("libpod-api-version").empty() ? "see the daemon's log: journalctl -u docker"
                                                    : "see Podman's log: journalctl --user -u podman");
}

void require_access(const std::string& socket) {
  if (access(socket.c_str(), R_OK | W_OK) == 0) return;
  const int cause = errno;
  const char* mend = cause == EACCES
                         ? "run `sudo usermod -aG docker $USER` and log in again"
                         : "install and start it, or start Podman's socket (systemctl --user enable "
                           "--now podman.socket), or set DOCKER_HOST";
  if (environment_variable("DOCKER_HOST").ends_with(socket))
    mend = "check that socket's daemon and permissions, or correct or unset DOCKER_HOST";
  throw Fault(fmt::format("cannot reach Docker at {}: {}", socket, std::strerror(cause)),
              fmt::format("{}; `--sandbox bubblewrap`, `serve --no-build` and `import --no-verify` work "
                          "without it",
                          mend));
}

}  // namespace

DockerApi::DockerApi(const std::string& host, std::function<bool()> is_stopping)
    : is_stopping_(std::move(is_stopping)) {
  if (!host.starts_with(kUnix)) {
    throw Fault(
        "DOCKER_HOST, or Docker's context, is " + quote(host) + ", and steps need folders of this machine",
        host.starts_with('/') ? "put unix:// before that path"
                              : "run wheelyard on the daemon's machine, with a unix:// address");
  }
  socket_ = host.substr(kUnix.size());
  require_access(socket_);
  // No one version suits every daemon, so take the lower of its own and ours.
  const HttpAnswer ping = ask_daemon(socket_, {.url = "/_ping", .patience = std::chrono::seconds(10)});
  checked(ping, "/_ping", 0);
  const Version ours = *Version::parse(kNewestApi);
  prefix_ = "/v" + std::min(Version::parse(ping.header("api-version")).value_or(ours), ours).str();
}

DockerApi::Answer DockerApi::call(const std::string& method, const std::string& path, const std::string& json,
                                  long tolerated) const {
  using Clock = std::chrono::steady_clock;
  Clock::time_point stop = Clock::now();
  const auto go_on = [&] {
    if (!is_stopping_ || !is_stopping_()) stop = Clock::now();
    if (Clock::now() - stop > kPatienceOfAStop) has_given_up_ = true;
    return !has_given_up_;
  };
  const HttpAnswer answer = ask_daemon(
      socket_,
      {.method = method, .url = prefix_ + path, .body = json, .patience = kCallPatience, .go_on = go_on});
  if (has_given_up_)
    throw Fault("Docker did not answer " + path + " in time for the stop", "check its daemon");
  return checked(answer, path, tolerated);
}

void DockerApi::follow(const std::string& path, const std::function<void(std::string_view)>& take,
                       const std::function<bool()>& go_on) const {
  checked(ask_daemon(socket_, {.url = prefix_ + path, .patience = {}, .take = take, .go_on = go_on}), path,
          0);
}

}  // namespace wheelyard
