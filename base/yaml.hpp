// YAML as a tree that knows its lines. Scalars stay as typed, so 3.10 is not 3.1.
#pragma once

#include <memory>

#include "base/text.hpp"

namespace wheelyard {

// A method that finds another kind of value than it reads throws InputError, as "FILE:LINE: cause".
class Yaml {
 public:
  static constexpr std::int64_t kLargest = 1 << 20;  // bytes, before and after aliases are expanded
  static constexpr size_t kDeepest = 32;

  // Resolves aliases and merge keys; refuses a repeated key.
  static Yaml parse(std::string_view text, const std::string& file);

  // The key that it stands under, or that its list does.
  const std::string& key() const { return key_; }
  std::string where() const;          // "matrix.yaml:12"
  int line() const { return line_; }  // from 1; for an entry of a map, that of its key
  bool is_scalar() const { return kind_ == Kind::scalar; }

  const std::string& text() const;
  std::string shown() const;  // the text for a message: quoted, and without credentials
  bool boolean() const;
  int number(int least, int most) const;
  // Of a list. One value is a list of one, and no value an empty one.
  std::vector<Yaml> items() const;
  Strings texts() const;
  // Of a map. No value is an empty one.
  const std::vector<Yaml>& entries() const;
  const Yaml* find(std::string_view key) const;
  const Yaml& require(std::string_view key, const std::string& hint) const;
  void allow_only(const Strings& keys) const;
  // For an entry of a map: fails, with the nearest spelling, unless its key is one of these.
  void require_key_in(const Strings& keys) const;

  // The same text for the same keys and values, whatever the layout and the comments.
  std::string canonical() const;

  [[noreturn]] void fail(const std::string& cause, const std::string& hint) const;

 private:
  friend class YamlBuilder;
  enum class Kind { null, scalar, list, map };

  [[noreturn]] void fail_kind(std::string_view wanted, const std::string& hint) const;

  Kind kind_ = Kind::null;
  int line_ = 1;
  std::string key_;
  std::string text_;
  std::shared_ptr<const std::vector<Yaml>> children_;
  std::shared_ptr<const std::string> file_;
};

}  // namespace wheelyard
