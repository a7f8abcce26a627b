#include "builder/source/remote.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/url.hpp"
#include "builder/step/network_trouble.hpp"

namespace wheelyard {
namespace fs = std::filesystem;
namespace {

constexpr std::chrono::seconds kQuestionLimit(60);

std::string output_or_throw(const ProcessExit& exit, const std::string& doing, const std::string& hint) {
  if (exit.status == 0) return exit.output;
  std::string_view cause = split(trim(exit.output), '\n').back();
  for (const std::string_view line : split(exit.output, '\n')) {
    if (line.starts_with("fatal: ") && !cause.starts_with("fatal: ")) cause = line;
  }
  const std::string message = without_credentials(fmt::format("{} failed: {}", doing, cause));
  if (is_network_trouble(exit.output)) throw Fault(message, "check the network and proxy settings");
  throw Error(message, hint);
}

ProcessExit git(Strings arguments, std::chrono::seconds limit, const std::function<bool()>& should_stop) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.autocrlf=false",
                                       "-c", "maintenance.auto=false"});
  return run_process({arguments, {{"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}}, limit, should_stop});
}

const char* const kGitHint = "check `source`, and that `git ls-remote` works for it on this machine";

// A submodule's records are within its parent's.
void remove_credentials(const Path& git_folder) {
  constexpr std::int64_t kLargestConfig = 16 << 20;
  std::vector<Path> repositories;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(git_folder)) {
    const Path folder = entry.path().parent_path();
    if (entry.path().filename() == "HEAD" && fs::is_regular_file(folder / "config"))
      repositories.push_back(folder);
  }
  for (const Path& folder : repositories) {
    write_file(folder / "config", without_credentials(read_file(folder / "config", kLargestConfig)));
    for (const char* name : {"FETCH_HEAD", "logs", "hooks"}) remove_tree(folder / name);
  }
}

}  // namespace

Version latest_release(const PackageName& package, const std::function<bool()>& should_stop) {
  const ProcessExit exit = run_process({
      .command = {"python3", "-I", "-m", "pip", "index", "versions", "--no-binary",
                  ":all:", "--ignore-requires-python", "--retries", "2", "--timeout", "10", package.str()},
      .time_limit = kQuestionLimit,
      .should_stop = should_stop,
  });
  const std::string doing = "asking the package index for the newest source release of " + package.str();
  const std::string output =
      output_or_throw(exit, doing, "check the name and that pip is installed, or name a version");
  static const RE2 newest(R"(Available versions: ([^,\s]+))");
  std::string text;
  RE2::PartialMatch(output, newest, &text);
  if (const auto version = Version::parse(text)) return *version;
  throw Error(doing + " gave no version", "name a version in the matrix");
}

std::string resolve_ref(const Source& source, const std::function<bool()>& should_stop) {
  static const RE2 commit("[0-9a-fA-F]{40}");
  if (RE2::FullMatch(source.ref, commit)) return lower(source.ref);
  const std::string ref = source.ref.empty() ? "HEAD" : source.ref;
  const std::string listing = output_or_throw(
      git({"ls-remote", "--", source.location, ref, ref + "^{}"}, kQuestionLimit, should_stop),
      "git ls-remote", kGitHint);
  // As in git itself, a tag wins over a branch. "^{}" marks the commit behind an annotated tag.
  for (const std::string& name :
       {ref + "^{}", ref, "refs/tags/" + ref + "^{}", "refs/tags/" + ref, "refs/heads/" + ref}) {
    for (const std::string_view line : split(listing, '\n')) {
      if (const auto fields = split(line, '\t'); fields.size() == 2 && fields[1] == name)
        return std::string(fields[0]);
    }
  }
  throw Error(fmt::format("{} has no branch or tag {}", without_credentials(source.location), quote(ref)),
              "set `ref` to a branch, a tag or a whole 40-digit commit");
}

void check_out(const Source& source, const std::string& commit, const Path& to,
               const std::function<bool()>& should_stop) {
  const auto run = [&](Strings arguments) {
    arguments.insert(arguments.begin(), {"-C", to});
    return git(arguments, std::chrono::hours(1), should_stop);
  };
  const auto require = [&](const Strings& arguments) {
    output_or_throw(run(arguments), "git " + arguments.front(), kGitHint);
  };
  fs::create_directories(to);
  require({"init", "--quiet"});
  require({"remote", "add", "--", "origin", source.location});
  // Not every server hands out a commit by its name.
  if (run({"fetch", "--quiet", "--tags", "--filter=blob:none", "origin", commit}).status != 0) {
    require({"fetch", "--quiet", "--tags", "origin"});
  }
  require({"checkout", "--quiet", "--detach", commit});
  require({"submodule", "update", "--quiet", "--init", "--recursive"});
  remove_credentials(to / ".git");
}

}  // namespace wheelyard
