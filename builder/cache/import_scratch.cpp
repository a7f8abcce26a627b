#include "builder/cache/import_scratch.hpp"

#include "base/text.hpp"

namespace wheelyard {
namespace {

// A folder's name is a number, and its user locks that byte.
constexpr const char* kFolders = "cache/import";
constexpr const char* kSeats = "cache/import.lock";

}  // namespace

ImportScratch::ImportScratch(const Path& data) {
  std::filesystem::create_directories(data / kFolders);
  sweep(data);
  int number = 0;
  while (!seat_.emplace(data / kSeats, number).try_lock()) ++number;
  path_ = data / kFolders / std::to_string(number);
  std::filesystem::create_directories(path_);
}

void ImportScratch::sweep(const Path& data) {
  std::error_code none_yet;
  for (const Path& folder :
       std::vector<Path>(std::filesystem::directory_iterator(data / kFolders, none_yet), {})) {
    const auto number = parse_count(folder.filename().string());
    if (!number) continue;
    if (FileLock seat(data / kSeats, *number); seat.try_lock()) remove_tree(folder);
  }
}

}  // namespace wheelyard
