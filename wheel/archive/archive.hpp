// Zip archives, through libzip. Members are streamed, so memory does not grow with their size.
#pragma once

#include <ctime>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"

struct zip;

namespace wheelyard {

// A zip archive that is not a sound wheel. `cause` is an id of data/causes.yaml.
class BrokenWheel : public InputError {
 public:
  explicit BrokenWheel(const std::string& fault, std::string cause = "unknown")
      : InputError(fault, "get the wheel again from its maker, or build it again"),
        cause_(std::move(cause)) {}

  const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

struct Member {
  std::uint64_t index = 0;
  std::string path;  // a folder's ends in a slash
  std::int64_t size = 0;
  std::time_t modified = 0;
  bool deflated = false;
  std::uint8_t system = 0;  // that wrote `attributes`
  std::uint32_t attributes = 0;

  bool is_folder() const { return path.ends_with('/'); }
};

using ZipHandle = std::unique_ptr<zip, void (*)(zip*)>;

class ArchiveReader {
 public:
  // Throws InputError if the file is no zip archive. Throws BrokenWheel if it is past a limit, if its
  // headers disagree, or if a member is repeated, encrypted, unusually compressed or not a plain file.
  explicit ArchiveReader(const Path& file);

  const std::vector<Member>& members() const { return members_; }
  const Member* find(const std::string& path) const;

  // Both throw BrokenWheel if the data does not have the stated size and checksum.
  void read_blocks(const Member& member, const std::function<void(std::string_view)>& take) const;
  std::string read(const Member& member, std::int64_t limit) const;

 private:
  friend class ArchiveWriter;
  ZipHandle zip_;
  std::vector<Member> members_;
};

// Writes no data descriptors, comments or extra fields but zip64's. The file appears whole, at `commit`.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(const Path& file);

  // Takes the member as it is compressed. `from` must outlive this object.
  void copy(const ArchiveReader& from, const Member& member, const std::string& path);
  // Takes only the mode and the time from `like`.
  void add(const Member& like, const std::string& path, std::string bytes);
  void commit();

 private:
  [[noreturn]] void fail(std::string_view why) const;

  Path file_;
  std::vector<std::unique_ptr<std::string>> buffers_;
  ZipHandle zip_;
};

}  // namespace wheelyard
