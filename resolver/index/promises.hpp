// The wheels that a yard lists before it has built them, so that a plain installer's miss becomes a build.
// Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/state/snapshot.hpp"
#include "resolver/index/channels.hpp"
#include "resolver/index/commands.hpp"
#include "resolver/index/index_pages.hpp"

namespace wheelyard {

// An installer on Linux with CPython, as its User-Agent tells.
struct Asker {
  Installer installer = Installer::pip;
  Python python;  // it does not tell whether that is free-threaded
  Arch arch = Arch::x86_64;
  bool is_locking = false;  // it resolves, and will install nothing
};

// Only pip and uv are known to wait for a download.
std::optional<Installer> read_installer(std::string_view user_agent);
std::optional<Asker> read_asker(std::string_view user_agent);

struct Promise {
  Cell cell;
  std::string caution;  // if there is one, only an exact pin may take the wheel

  UnbuiltFile file() const;
  // The cell of such a file's name, in that flavour.
  static std::optional<Cell> cell_of(const Flavour& flavour, std::string_view filename);
};

// Of one package, or else of all. A promise never takes an installer away from a version that
// is built or that the matrix lists, unless the matrix lists the promised version too.
std::vector<Promise> list_promises(const ChannelName& channel, Python python, Arch arch,
                                   const Snapshot& snapshot, const std::optional<PackageName>& only);

// The versions of a package, or of its fork, that the yard has or would build for some torch. `releases` is
// the value of its `recent_releases_pin`. Without `unbuilt`, they are those that it has.
std::vector<UnbuiltFile> list_stand_ins(const PackageName& package, const std::string& fork,
                                        std::string_view releases, const Snapshot& snapshot, bool unbuilt);
std::string stand_in_name(const PackageName& package, const Version& version);

}  // namespace wheelyard
