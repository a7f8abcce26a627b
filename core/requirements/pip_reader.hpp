// Requirements files, as pip reads them.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/requirements/listing.hpp"

namespace wheelyard {

class PipReader {
 public:
  // `group` is put after each place, as in " (extra cuda)".
  explicit PipReader(RequirementListing& listing, std::string group = {})
      : listing_(listing), group_(std::move(group)) {}

  void read_file(const Path& file) { read_file({file.string() + ":1"}, file, false); }
  // A file that the line `where` of another file names.
  void include(const std::string& where, const Path& file) { include({where}, file, false); }
  void read_line(const std::string& where, std::string_view text, const Path& folder) {
    read_line({where, folder}, text);
  }

 private:
  struct Place {
    std::string where;
    Path folder;
    bool constraints = false;
  };

  void read_file(const Place& from, const Path& file, bool constraints);
  void include(const Place& from, const Path& file, bool constraints);
  void read_line(const Place& place, std::string_view text);
  void read_option(const Place& place, const std::string& option, const std::string& value);
  void read_requirement(const Place& place, std::string text, bool editable);

  RequirementListing& listing_;
  std::string group_;
  std::vector<Path> open_;
  std::set<std::pair<Path, bool>> done_;  // each file, and whether it was read as constraints
};

}  // namespace wheelyard
