// Versions and version ranges as PEP 440 defines them.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelyard {

class Version {
 public:
  static std::optional<Version> parse(std::string_view text);

  // The normal form. 1.0 and 1.0.0 are equal, and are spelled differently.
  std::string str() const;
  const std::vector<std::int64_t>& release() const { return release_; }
  std::string minor_series() const;  // "2.6" for 2.6.1
  bool is_prerelease() const { return pre_ || dev_; }
  const std::string& local() const { return local_; }
  Version without_local() const;

  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }

 private:
  friend class VersionRange;
  std::int64_t epoch_ = 0;
  std::vector<std::int64_t> release_{0};
  std::optional<std::pair<char, std::int64_t>> pre_;  // 'a', 'b' or 'r'
  std::optional<std::int64_t> post_;
  std::optional<std::int64_t> dev_;
  std::string local_;
};

// A specifier set, such as ">=2.1,!=2.4.*". The empty one holds every version, pre-releases included.
class VersionRange {
 public:
  static std::optional<VersionRange> parse(std::string_view text);

  bool contains(const Version& version) const;
  // As pip chooses: a pre-release only where no final release is in the range.
  std::optional<Version> newest_of(const std::vector<Version>& versions) const;
  // The version, if the range is just `==VERSION`.
  std::optional<Version> exact() const;
  std::string str() const;

 private:
  struct Clause {
    std::string op;
    Version version;
    bool wildcard = false;
  };
  static bool holds(const Clause& clause, const Version& version);

  std::vector<Clause> clauses_;
};

}  // namespace wheelyard
