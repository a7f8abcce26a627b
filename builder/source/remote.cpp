#include "builder/source/remote.hpp"

#include <set>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/environment.hpp"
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
  Environment env{{"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}};
  // Against a plain file server, such a fetch would start another for each object, without end.
  if (std::ranges::any_of(arguments, [](const std::string& word) { return word.starts_with("--filter="); }))
    env["GIT_NO_LAZY_FETCH"] = "1";
  arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.autocrlf=false",
                                       "-c", "maintenance.auto=false"});
  return run_process({arguments, env, limit, should_stop});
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

// No server lists a commit by the start of its name, so the history is fetched, without the files.
std::optional<std::string> whole_commit(const Source& source, const std::function<bool()>& should_stop) {
  const TempDir clone;
  output_or_throw(git({"clone", "--quiet", "--bare", "--filter=tree:0", "--", source.location, clone.path()},
                      std::chrono::minutes(10), should_stop),
                  "git clone", kGitHint);
  const ProcessExit found =
      git({"-C", clone.path(), "rev-parse", "--quiet", "--verify", source.ref + "^{commit}"}, kQuestionLimit,
          should_stop);
  return found.status == 0 ? std::optional(std::string(trim(found.output))) : std::nullopt;
}

}  // namespace

// `pip index` ignores --no-binary, and takes an index that fails for one that lacks the package. Only its
// verbose output tells a source release from a wheel, and a failure from a 404.
Releases list_releases(const PackageName& package, const std::optional<Python>& python,
                       const std::function<bool()>& should_stop) {
  Strings command{environment_variable("WHEELYARD_PIP_PYTHON", "python3"), "-I", "-m", "pip"};
  append(command, {"index", "versions", "-vv", "--pre", "--ignore-requires-python"});
  append(command, {"--retries", "2", "--timeout", "10", package.str()});
  if (python) append(command, {"--python-version", python->version()});
  std::string output;  // it may be longer than `run_process` keeps
  const ProcessExit exit = run_process({.command = command,
                                        .time_limit = kQuestionLimit,
                                        .should_stop = should_stop,
                                        .on_output = [&](std::string_view block) { output += block; }});
  static const RE2 link(R"(Found link ([^\s#?]+)[^\n]*, version: (\S+))");
  std::set<Version, std::greater<>> sources, wheels;
  re2::StringPiece rest(output);
  for (std::string url, text; RE2::FindAndConsume(&rest, link, &url, &text);) {
    if (const auto version = Version::parse(text))
      (url.ends_with(".whl") ? wheels : sources).insert(*version);
  }

  static const RE2 trouble(R"((Could not fetch URL \S+ (?:[^4\s]|4(?:0[^4]|[1-9]))[^\n]*))");
  const std::string doing = "asking the package index for the releases of " + package.str();
  if (std::string cause; sources.empty() && wheels.empty() && RE2::PartialMatch(output, trouble, &cause))
    throw Fault(without_credentials(doing + " failed: " + cause), "check the network and proxy settings");
  if (const size_t at = output.find("Configuration file "); exit.status != 0 && at != std::string::npos) {
    std::ranges::replace(output, '\n', ' ');
    throw Error(without_credentials(fmt::format("{} failed: {}", doing, trim(output.substr(at)))),
                "mend that file, which pip needs as UTF-8 without a byte order mark");
  }
  if (!contains(output, "No matching distribution"))
    output_or_throw(exit, doing,
                    "name a version, or set WHEELYARD_PIP_PYTHON to a Python with pip 22 or newer");
  return {{sources.begin(), sources.end()}, {wheels.begin(), wheels.end()}};
}

Version latest_release(const PackageName& package, const VersionRange& range,
                       const std::function<bool()>& should_stop) {
  const std::vector<Version> all = list_releases(package, {}, should_stop).sources;
  if (const auto newest = range.newest_of(all)) return *newest;
  throw InputError(fmt::format("the package index has no source release of {}{}", package.str(), range.str()),
                   all.empty() ? "check the name, or give its repository as git+URL"
                               : "its newest is " + all.front().str());
}

std::optional<Version> tagged_version(const Path& folder) {
  return Version::parse(
      trim(git({"-C", folder, "describe", "--tags", "--abbrev=0"}, kQuestionLimit, {}).output));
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
  static const RE2 abbreviated("[0-9a-fA-F]{4,39}");
  if (const auto whole = RE2::FullMatch(ref, abbreviated) ? whole_commit(source, should_stop) : std::nullopt)
    return *whole;
  throw InputError(
      fmt::format("{} has no branch, tag or commit {}", without_credentials(source.location), quote(ref)),
      "check the ref against the repository");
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
  // Only a repository on this machine may name others there.
  const bool is_local = source.location.starts_with('/') || source.location.starts_with("file://");
  output_or_throw(run({"-c", is_local ? "protocol.file.allow=always" : "protocol.ext.allow=never",
                       "submodule", "update", "--quiet", "--init", "--recursive"}),
                  "git submodule", kGitHint);
  remove_credentials(to / ".git");
}

}  // namespace wheelyard
