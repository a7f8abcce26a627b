#pragma once

#include <optional>

#include "base/file_lock.hpp"

namespace wheelyard {

// A folder under DATA/cache/import for one wheel on its way in. Making one clears away those of imports that
// were killed.
class ImportScratch {
 public:
  explicit ImportScratch(const Path& data);
  ~ImportScratch() { remove_tree(path_); }

  const Path& path() const { return path_; }

  static void sweep(const Path& data);

 private:
  std::optional<FileLock> seat_;
  Path path_;
};

}  // namespace wheelyard
