#include "builder/sandbox/choice.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "builder/sandbox/bubblewrap.hpp"
#include "builder/sandbox/docker.hpp"
#include "builder/sandbox/docker_api.hpp"

namespace wheelyard {
namespace {

// Why Docker is out of the question, if it is.
std::optional<Fault> lack_of_docker() {
  if (!environment_variable("DOCKER_HOST").empty()) return std::nullopt;
  try {
    const DockerApi answers(DockerApi::default_host());
    return std::nullopt;
  } catch (const Fault& fault) {
    return fault;
  }
}

}  // namespace

std::unique_ptr<Sandbox> open_sandbox(const SandboxChoice& choice, const Path& cache,
                                      const std::string& label, const std::function<bool()>& should_stop) {
  using enum SandboxChoice::Kind;
  if (choice.kind == bubblewrap) return open_bubblewrap(choice.base_files, cache, should_stop);
  const std::optional<Fault> lack = choice.kind == automatic ? lack_of_docker() : std::nullopt;
  if (!lack) return open_docker(label, should_stop);
  log_info(lack->what() + std::string("; using bubblewrap"));
  try {
    return open_bubblewrap(choice.base_files, cache, should_stop);
  } catch (const Fault& fault) {
    throw Fault(fault.what(), fault.hint() + ". Or, for Docker: " + lack->hint());
  }
}

}  // namespace wheelyard
