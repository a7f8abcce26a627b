// A package as pip's command line names it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "core/matrix/settings.hpp"
#include "core/pep/names.hpp"
#include "core/pep/version.hpp"

namespace wheelyard {

// `torchsort`, `torchsort>=0.1`, `[NAME @] git+URL@REF#subdirectory=ext`, `URL#sha256=HASH` or `./folder`.
struct PackageSpec {
  std::optional<PackageName> name;  // a source may leave it to its build backend
  VersionRange range;
  Source source;

  // In pip's syntax. A folder is relative to `folder`.
  std::string str(const Path& folder = {}) const;
};

// A relative path starts at `folder`. An archive may lack its hash. Throws InputError.
PackageSpec parse_package_spec(std::string_view text, const Path& folder);

// The parts of a source, in any syntax.
bool is_repository_url(std::string_view text);
bool is_git_ref(std::string_view text);
std::optional<std::string> parse_subdir(std::string_view text);  // none if it leaves the source
std::optional<std::string> parse_sha256(std::string_view text);
Path normal_folder(const Path& path);

// One spelling of a repository's address, without credentials.
std::string repository_name(const Source& source);
// However their addresses are spelled.
bool is_same_source(const Source& a, const Source& b);

}  // namespace wheelyard
