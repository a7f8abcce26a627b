#include "base/file_walk.hpp"

#include <array>
#include <memory>

#include <fts.h>

namespace wheelyard {

void walk_files(const Path& folder,
                const std::function<bool(std::string_view path, const struct stat&)>& take) {
  std::string top = folder;
  const std::array<char*, 2> tops = {top.data(), nullptr};
  const std::unique_ptr<FTS, int (*)(FTS*)> tree(fts_open(tops.data(), FTS_PHYSICAL | FTS_NOCHDIR, nullptr),
                                                 fts_close);
  if (!tree) return;
  while (FTSENT* entry = fts_read(tree.get())) {
    const int kind = entry->fts_info;
    if (kind == FTS_DP || kind == FTS_NS || kind == FTS_ERR || kind == FTS_DNR) continue;
    if (!take(entry->fts_path, *entry->fts_statp)) fts_set(tree.get(), entry, FTS_SKIP);
  }
}

}  // namespace wheelyard
