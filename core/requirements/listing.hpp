// Gathers the requirements of all the files that one file leads to, and holds them to the limits.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"
#include "core/pep/requirement.hpp"
#include "core/requirements/marker.hpp"
#include "core/requirements/requirements_file.hpp"

namespace wheelyard {

struct MarkedSpec {
  std::string spec;
  std::string marker;

  static MarkedSpec split(std::string_view text);
};

// Throws InputError, as "WHERE: cause", without credentials.
[[noreturn]] void fail_at(const std::string& where, const std::string& cause, const std::string& hint);

class RequirementListing {
 public:
  RequirementListing(const std::vector<Python>& pythons, const std::vector<Arch>& arches);

  // The text as UTF-8, without a BOM and with plain line breaks. `where` is the line that names the file.
  std::string read(const Path& file, const std::string& where);

  // A relative path starts at `folder` or, if it exists only there, at the current folder.
  void add(const std::string& where, const MarkedSpec& line, const Path& folder);
  void add_path(const std::string& where, const Path& path, const std::string& marker);
  void constrain(const std::string& where, const MarkedSpec& line);
  void skip(const std::string& where, std::string_view text, const std::string& reason);
  bool may_hold(const std::string& marker) const;

  // A requirement is listed once for each range that the constraints leave it in some environment.
  std::vector<ListedRequirement> finish() const;

 private:
  struct Entry {
    ListedRequirement listed;
    std::optional<Requirement> named;  // if it comes from an index
    std::vector<bool> holds;           // for each environment
  };

  void count(const std::string& where);
  std::vector<bool> holds_in(const std::string& marker) const;
  // Skips the line unless it is plain text and its marker may hold.
  bool admit(const std::string& where, const MarkedSpec& line);
  Strings narrowed(const Entry& entry) const;

  std::vector<MarkerEnvironment> environments_;
  std::vector<Entry> entries_;
  std::map<PackageName, Strings> constraints_;  // the clauses for each environment, each after a comma
  size_t lines_ = 0;
  size_t files_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace wheelyard
